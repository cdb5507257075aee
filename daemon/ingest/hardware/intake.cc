#include "daemon/ingest/hardware/intake.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "core/analysis/hardware/reading_summary.h"
#include "core/analysis/hardware/run_events.h"
#include "core/base/digest.h"
#include "core/base/text.h"
#include "daemon/ingest/hardware/host_faults.h"

namespace benchwatch::daemon {
namespace {

using Occasion = HostFaults::Occasion;

constexpr std::size_t kLongestEventName = 128;
constexpr std::int64_t kMostLinesInEvent = 1'000'000'000;
constexpr std::size_t kMostDevicesOfHost = 256;
constexpr std::size_t kMostValuesOfDevice = 128;
constexpr int kRunsInChunk = 64;
// A run is compared with the last of this many earlier ones that has the count.
constexpr int kRunsBackToReference = 8;

// An event to be recorded.
struct PendingEvent {
  DerivedEvent derived;
  HostFaults::Provenance provenance;
};

void RecordInOrder(std::vector<PendingEvent> events, HostFaults& faults) {
  std::ranges::stable_sort(events, {},
                           [](const PendingEvent& pending) { return pending.derived.event.time; });
  for (PendingEvent& pending : events)
    faults.Record(std::move(pending.derived), pending.provenance);
}

std::string CleanName(std::string_view name) {
  return Shortened(Printable(name), kLongestEventName);
}

TimePoint ByOurClock(TimePoint time, const Batch& batch, TimePoint now) {
  const Duration lead = batch.clock_lead.value_or(Duration());
  if (time <= TimePoint()) return now;
  if (std::chrono::abs(lead) > kClockTolerance) time = std::min(time, now + lead) - lead;
  return time > now + kClockTolerance ? now : time;
}

HardwareEvent CleanEvent(HardwareEvent event, const Batch& batch, TimePoint now) {
  if (event.id.empty() || event.id.size() > kLongestEventName) {
    event.id = Sha256(
        Join({event.id, std::to_string(ToMicros(event.time)), event.code, event.text}, "\n"));
  }
  event.time = ByOurClock(event.time, batch, now);
  event.count = std::clamp<std::int64_t>(event.count, 1, kMostLinesInEvent);
  for (std::string* name : {&event.source, &event.code, &event.qualifier, &event.device,
                            &event.pci_address, &event.boot_id}) {
    *name = CleanName(*name);
  }
  return event;
}

void CleanReading(HostReading& reading) {
  reading.boot_id = CleanName(reading.boot_id);
  reading.devices.resize(std::min(reading.devices.size(), kMostDevicesOfHost));
  for (DeviceCounters& counters : reading.devices) {
    counters.device = CleanName(counters.device);
    counters.serial = CleanName(counters.serial);
    counters.pci_address = NormalPciAddress(CleanName(counters.pci_address));
    std::erase_if(counters.values, [](const auto& value) {
      return !std::isfinite(value.second) || value.first.size() > kLongestEventName;
    });
    if (counters.values.size() > kMostValuesOfDevice) counters.values.clear();
  }
}

// The readings of the other cards that are of the same model as `counters`.
std::vector<const NumberMap*> SiblingsOf(const DeviceCounters& counters, const HostReading& reading,
                                         const std::map<std::string, std::string>& models) {
  std::vector<const NumberMap*> siblings;
  const auto own = models.find(counters.device);
  if (own == models.end()) return siblings;
  for (const DeviceCounters& other : reading.devices) {
    const auto model = models.find(other.device);
    if (model != own && model != models.end() && model->second == own->second) {
      siblings.push_back(&other.values);
    }
  }
  return siblings;
}

void UpdateFacts(const DeviceCounters& counters, StoredDevice& device) {
  // Another slot may have fewer lanes and links.
  if (std::exchange(device.pci_address, counters.pci_address) != counters.pci_address) {
    device.state.best.clear();
  }
  device.is_port = counters.is_port;
  if (!counters.serial.empty()) device.serial = counters.serial;
}

// Stores the readings of a batch, and adds what they show to `events`.
void FollowReadings(WriteTransaction& transaction, const Batch& batch,
                    std::vector<PendingEvent>& events) {
  const std::string& host = *batch.only_host;
  DeviceTable table = transaction.store.devices();
  std::vector<StoredDevice> devices = table.OnHost(host);
  std::map<std::string, std::string> models;
  for (const Device& gpu : transaction.store.hosts().Gpus(host)) models[gpu.id] = gpu.model;

  std::set<std::int64_t> changed;
  for (HostReading reading : batch.hardware.readings) {
    CleanReading(reading);
    const TimePoint time = ByOurClock(reading.time, batch, transaction.now);
    for (const DeviceCounters& counters : reading.devices) {
      auto found = std::ranges::find(devices, counters.device, &StoredDevice::name);
      if (found == devices.end())
        found = devices.insert(found, {.host = host, .name = counters.device});
      StoredDevice& device = *found;
      const TimePoint last = device.state.latest.time;
      if (time <= last && last <= transaction.now + kClockTolerance) continue;
      UpdateFacts(counters, device);
      const std::vector<const NumberMap*> siblings = SiblingsOf(counters, reading, models);
      for (DerivedEvent& derived :
           FollowReading({time, reading.boot_id, counters, siblings},
                         transaction.settings.straggler_after, device.state)) {
        events.push_back({std::move(derived)});
      }
      const std::optional<TimedValues> summary = Summarize(device.state);
      if (device.id == 0) table.Save(device, transaction.now);
      if (summary) table.AddSummary(device, *summary);
      changed.insert(device.id);
    }
  }
  for (StoredDevice& device : devices) {
    if (changed.contains(device.id)) table.Save(device, transaction.now);
  }
}

std::optional<PlacedRun> ReferenceBefore(Store& store, const Series& series, RunPlace place) {
  std::optional<PlacedRun> reference;
  for (PlacedRun& run : store.runs().UpTo(series, JustBefore(place), kRunsBackToReference)) {
    if (IsReferenceForCounts(run.measurement) && !IsBackfill(run.placement))
      reference = std::move(run);
  }
  return reference;
}

// Adds the events of `run` to `events`, and removes those that it no longer shows.
void DeriveEventsOfRun(Store& store, const SeriesState& state, const Series& series,
                       const PlacedRun& run, const std::optional<PlacedRun>& reference,
                       std::vector<PendingEvent>& events) {
  const bool is_history = !state.is_live() || run.place.time < state.live_since();
  std::vector<std::string> stale = store.events().IdsOfRun(run.place.sequence);
  for (DerivedEvent& derived : EventsOfRun(series, run, reference ? &*reference : nullptr)) {
    std::erase(stale, derived.event.id);
    events.push_back({std::move(derived), {run.place.sequence, is_history}});
  }
  for (const std::string& id : stale) store.events().Remove(series.key.host, id);
}

// Adds the events of the runs in `span` to `events`, and removes those that the runs no longer
// show. It goes on to the first later reference, which may now be compared with another run.
void DeriveRunEvents(WriteTransaction& transaction, const SeriesState& state,
                     const RunEventRecorder::Span& span, std::vector<PendingEvent>& events) {
  Store& store = transaction.store;
  const Series& series = span.series;
  std::optional<PlacedRun> reference = ReferenceBefore(store, series, span.first);
  int runs_beyond = 0;
  for (RunPlace next = span.first;;) {
    std::vector<PlacedRun> runs = store.runs().From(series, next, kRunsInChunk);
    for (PlacedRun& run : runs) {
      next = JustAfter(run.place);
      // A card's counts go with time, so they cannot be compared in the order of commits.
      if (IsBackfill(run.placement)) continue;
      DeriveEventsOfRun(store, state, series, run, reference, events);
      const bool is_reference = IsReferenceForCounts(run.measurement);
      if (run.place > span.last && (is_reference || ++runs_beyond == kRunsBackToReference)) return;
      if (is_reference) reference = std::move(run);
    }
    if (std::ssize(runs) < kRunsInChunk) return;
  }
}

// Announces the faults that only imports had shown, if the latest run of `span` shows errors too.
void ConfirmFaults(Store& store, const RunEventRecorder::Span& span, HostFaults& faults) {
  for (const PlacedRun& run : store.runs().From(span.series, span.last, 1)) {
    if (HasUncorrectedErrors(run.measurement)) faults.Confirm({.device = span.series.key.device});
  }
}

}  // namespace

void IngestHardware(WriteTransaction& transaction, const Batch& batch) {
  std::vector<PendingEvent> events;
  events.reserve(batch.hardware.events.size());
  for (const HardwareEvent& event : batch.hardware.events) {
    events.push_back({{CleanEvent(event, batch, transaction.now)}});
  }
  if (!batch.hardware.readings.empty()) FollowReadings(transaction, batch, events);
  if (events.empty()) return;
  HostFaults faults(transaction, *batch.only_host);
  RecordInOrder(std::move(events), faults);
  faults.Review(Occasion::kFreshData);
}

void RecordBootOfOldAgent(WriteTransaction& transaction, const AgentIdentity& identity) {
  const std::string boot_id = CleanName(identity.instance.substr(0, identity.instance.find('/')));
  if (boot_id.empty() || !transaction.store.hosts().SaveBootId(identity.host, boot_id)) return;
  HostFaults faults(transaction, identity.host);
  faults.Record({{.id = "boot:" + boot_id,
                  .time = transaction.now,
                  .source = std::string(kSystemSource),
                  .code = std::string(kBootCode),
                  .boot_id = boot_id}});
  faults.Review(Occasion::kFreshData);
}

void RunEventRecorder::Note(const Series& series, const Measurement& measurement, RunPlace place,
                            bool is_late) {
  const bool may_show = MayShowEvents(measurement);
  if (!may_show && !IsReferenceForCounts(measurement)) return;
  auto& of_host = spans_[series.key.host];
  auto found = of_host.find(series.id);
  if (found == of_host.end()) found = of_host.emplace(series.id, Span{series, place, place}).first;
  Span& span = found->second;
  span.may_show_faults = span.may_show_faults || may_show || is_late || place < span.last;
  span.first = std::min(span.first, place);
  span.last = std::max(span.last, place);
}

void RunEventRecorder::Record(WriteTransaction& transaction, SeriesStateCache& states) const {
  for (const auto& [host, spans] : spans_) {
    HostFaults faults(transaction, host);
    const bool any_fault =
        faults.has_open_findings() ||
        std::ranges::any_of(spans, [](const auto& span) { return span.second.may_show_faults; });
    if (!any_fault) continue;
    std::vector<PendingEvent> events;
    for (const auto& [id, span] : spans) {
      DeriveRunEvents(transaction, states.Get(transaction, span.series).state, span, events);
    }
    RecordInOrder(std::move(events), faults);
    faults.Review(Occasion::kFreshData);
    if (transaction.hold_back || !faults.has_open_findings()) continue;
    for (const auto& [id, span] : spans) ConfirmFaults(transaction.store, span, faults);
  }
}

void ReviseRunEvents(WriteTransaction& transaction, SeriesStateCache& states, const Series& series,
                     RunPlace changed) {
  transaction.store.events().RemoveThoseOfExcludedRuns(series.id);
  std::vector<PendingEvent> events;
  DeriveRunEvents(transaction, states.Get(transaction, series).state, {series, changed, changed},
                  events);
  HostFaults faults(transaction, series.key.host);
  RecordInOrder(std::move(events), faults);
  faults.Review(Occasion::kStoredData);
}

}  // namespace benchwatch::daemon
