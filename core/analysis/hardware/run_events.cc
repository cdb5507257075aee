#include "core/analysis/hardware/run_events.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/analysis/hardware/fault_table.h"
#include "core/base/text.h"
#include "core/model/hardware/device_link.h"
#include "core/model/hardware/throttling.h"
#include "core/model/host.h"
#include "core/model/result_rules.h"
#include "core/model/wording/series_names.h"

namespace benchwatch {
namespace {

constexpr const char* kUncorrectedName = "ecc_uncorrected";
// A check of the whole card misses what the driver and the context take. One that leaves room for a
// user covers under half.
constexpr double kWholeCardPercent = 75;

// One of the cards that a run's telemetry is about.
struct RecordedCard {
  std::string prefix;  // Of its names in the telemetry.
  std::string device;
  std::string pci_address;
};

std::string AddressesOf(const Measurement& measurement) {
  const auto found = measurement.environment.find("pci_address");
  return found == measurement.environment.end() ? "" : found->second;
}

std::vector<RecordedCard> RecordedCards(const Series& series, const Measurement& measurement) {
  const std::vector<std::string> addresses = Split(AddressesOf(measurement), ", ");
  std::vector<RecordedCard> cards;
  if (addresses.size() > 1) {
    for (const std::string& address : addresses) {
      cards.push_back({fmt::format("gpu{}.", cards.size()), "", address});
    }
    return cards;
  }
  const DeviceLink link = DeviceLink::Parse(series.key.device);
  RecordedCard card{.pci_address = addresses.empty() ? "" : addresses.front()};
  if (link.from() != kCpuDevice && (!link.has_several_ends() || addresses.empty())) {
    card.device = link.from();
  }
  return {card};
}

CheckedPart CheckedBy(const Measurement& measurement) {
  const ResultRules* rules = FindResultRules(measurement.key.benchmark);
  const bool is_ours = rules != nullptr && measurement.key.params.contains("method");
  return is_ours && measurement.key.device != kCpuDevice ? rules->checks : CheckedPart::kNothing;
}

// Nothing if the check was skipped or disturbed, or if it found no fault but missed some units.
std::optional<bool> HasPassed(const Measurement& check) {
  if (check.outcome == Outcome::kSkipped || check.outcome == Outcome::kDisturbed)
    return std::nullopt;
  if (check.outcome == Outcome::kOk &&
      FindValue(check.telemetry, "units_reached") < FindValue(check.telemetry, "units")) {
    return std::nullopt;
  }
  const Throttling throttling =
      ThrottlingOf(FindValue(check.telemetry, "throttle_reasons").value_or(0));
  const bool slowed = throttling.thermal || throttling.power_brake || throttling.hardware_slowdown;
  return check.outcome == Outcome::kOk && !(slowed && CheckedBy(check) == CheckedPart::kLoad);
}

}  // namespace

bool HasUncorrectedErrors(const Measurement& measurement) {
  return FindValue(measurement.telemetry, kUncorrectedName) > 0;
}

bool MayShowEvents(const Measurement& measurement) {
  return HasUncorrectedErrors(measurement) || FindValue(measurement.telemetry, "last_xid") > 0 ||
         CheckedBy(measurement) != CheckedPart::kNothing;
}

bool IsReferenceForCounts(const Measurement& measurement) {
  return measurement.outcome == Outcome::kOk && !measurement.confirmation &&
         measurement.telemetry.contains(kUncorrectedName);
}

std::vector<DerivedEvent> EventsOfRun(const Series& series, const PlacedRun& run,
                                      const PlacedRun* reference) {
  const Measurement& measurement = run.measurement;
  const std::string during =
      fmt::format("run {} of {}", ShortName(measurement.run, measurement.id), Label(series.key));
  std::vector<DerivedEvent> events;
  const auto emit = [&](const RecordedCard& card, std::string_view source, std::string_view code,
                        std::string text) -> DerivedEvent& {
    return events.emplace_back(DerivedEvent{
        {.id = fmt::format("run:{}:{}:{}{}", series.id, run.place.sequence, card.prefix, code),
         .time = run.place.time,
         .source = std::string(source),
         .code = std::string(code),
         .device = card.device,
         .pci_address = card.pci_address,
         .text = std::move(text)}});
  };
  const bool comparable =
      reference != nullptr && AddressesOf(reference->measurement) == AddressesOf(measurement);
  const NumberMap none;
  const NumberMap& earlier = comparable ? reference->measurement.telemetry : none;

  for (const RecordedCard& card : RecordedCards(series, measurement)) {
    const auto now = FindValue(measurement.telemetry, card.prefix + kUncorrectedName);
    const auto before = FindValue(earlier, card.prefix + kUncorrectedName);
    const auto xid = FindValue(measurement.telemetry, card.prefix + "last_xid");
    // Other tools repeat the last Xid for ever, and do not count them.
    const auto xids = FindValue(measurement.telemetry, card.prefix + "xid_events");
    if (xid > 0 && (xids ? *xids > 0 : xid != FindValue(earlier, card.prefix + "last_xid"))) {
      emit(card, kXidSource, fmt::format("{:.0f}", *xid), "during " + during);
    }
    if (!now || !before || now == before) continue;
    const std::string text =
        fmt::format("{} is {:.0f} in {}, was {:.0f}", kUncorrectedName, *now, during, *before);
    // The restart precedes all else that the run shows.
    if (now < before) {
      DerivedEvent& restart = emit(card, kCounterSource, kRestartCode, text);
      restart.event.time -= Duration(1);
      restart.after = reference->place.time;
    }
    if (now > 0) emit(card, kCounterSource, kUncorrectedCode, text);
    if (now > before) events.back().after = reference->place.time;
  }
  if (CheckedBy(measurement) == CheckedPart::kNothing) return events;
  if (const std::optional<bool> passed = HasPassed(measurement)) {
    const bool is_partial =
        FindValue(measurement.telemetry, "card_coverage_percent").value_or(100) < kWholeCardPercent;
    const std::string_view pass = is_partial ? kCheckPassedInPart : kCheckPassed;
    emit({.device = series.key.device}, kCheckSource, measurement.key.benchmark, measurement.detail)
        .event.qualifier = *passed ? pass : kCheckFailed;
  }
  return events;
}

}  // namespace benchwatch
