#include "core/formats/measurement_json.h"
#include "core/formats/readers/formats.h"
#include "core/formats/readers/json_values.h"

namespace benchwatch {
namespace {

bool IsResult(const Json& json) {
  return json["benchmark"].type() != Json::Type::kNull ||
         json["samples"].type() != Json::Type::kNull;
}

void ReadOne(Json json, Source& source) {
  const std::string place = source.Place();
  const std::string time(Trim(json["time"].AsText()));
  if (!time.empty()) json.Set("time", Json());
  Measurement measurement = MeasurementFromJson(json, place);
  if (!time.empty()) measurement.time = ReadSpelledTime(time, source.settings().date_order, place);
  source.Add(std::move(measurement));
}

}  // namespace

bool ReadResultLine(const Json& json, Source& source) {
  const std::vector<Json> items =
      json.type() == Json::Type::kArray ? json.Items() : std::vector{json};
  if (items.empty() || !(IsResult(items.front()) || IsNamedAsLines(source))) return false;
  for (const Json& item : items) ReadOne(item, source);
  return true;
}

}  // namespace benchwatch
