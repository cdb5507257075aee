#include "daemon/store/encoding/readings.h"

#include <absl/hash/hash.h>

#include <array>

#include "core/json/json.h"

namespace benchwatch::daemon {
namespace {

struct ReadingGroup {
  std::string_view name;
  NumberMap Measurement::*member;
};
constexpr std::array<ReadingGroup, 3> kReadingGroups{
    {{"counters", &Measurement::counters},
     {"telemetry", &Measurement::telemetry},
     {"verification", &Measurement::verification}}};

}  // namespace

std::string EncodeFigures(const std::vector<double>& figures) {
  return figures.empty() ? "" : Json::Figures(figures).ToCbor();
}

std::vector<double> DecodeFigures(std::string_view bytes) {
  std::vector<double> figures;
  if (bytes.empty()) return figures;
  for (const Json& item : Json::FromCbor(bytes).Items()) figures.push_back(item.AsNumber());
  return figures;
}

std::string EncodeReadingNames(const Measurement& measurement) {
  Json names = Json::Object({});
  for (const auto& [group, member] : kReadingGroups) {
    if ((measurement.*member).empty()) continue;
    names.Set(std::string(group), Json::Array(measurement.*member, [](const auto& reading) {
                return Json(reading.first);
              }));
  }
  return names.Members().empty() ? "" : names.Dump();
}

std::size_t HashReadingNames(const Measurement& measurement) {
  std::size_t hash = 0;
  for (const auto& [group, member] : kReadingGroups) {
    for (const auto& [name, value] : measurement.*member) hash = absl::HashOf(hash, group, name);
  }
  return hash;
}

std::vector<double> ReadingsOf(const Measurement& measurement) {
  std::vector<double> values;
  for (const auto& [group, member] : kReadingGroups) {
    for (const auto& [name, value] : measurement.*member) values.push_back(value);
  }
  return values;
}

std::string EncodeUnusualReadings(const Measurement& measurement,
                                  const std::vector<double>& usual) {
  const std::vector<double> values = ReadingsOf(measurement);
  std::vector<double> pairs;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] != usual.at(i)) pairs.insert(pairs.end(), {static_cast<double>(i), values[i]});
  }
  return EncodeFigures(pairs);
}

void ReadReadings(const Query& row, Measurement& measurement) {
  if (row.Bytes("names").empty()) return;
  std::vector<double> values = DecodeFigures(row.Bytes("usual_readings"));
  const std::vector<double> pairs = DecodeFigures(row.Bytes("unusual_readings"));
  for (std::size_t i = 0; i < pairs.size(); i += 2) {
    values.at(static_cast<std::size_t>(pairs[i])) = pairs.at(i + 1);
  }
  const Json names = Json::ParseOwn(row.Bytes("names"));
  std::size_t next = 0;
  for (const auto& [group, member] : kReadingGroups) {
    for (const Json& name : names[std::string(group)].Items()) {
      (measurement.*member)[name.AsText()] = values.at(next++);
    }
  }
}

NumberMap ReadCounters(const Query& row) {
  // Counters come first among the names, and most runs have none.
  if (!row.Bytes("names").starts_with(R"({"counters")")) return {};
  Measurement measurement;
  ReadReadings(row, measurement);
  return measurement.counters;
}

}  // namespace benchwatch::daemon
