#include "jobs/job_entry.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/job/following.h"
#include "core/job/partner.h"
#include "jobs/suite.h"

namespace benchwatch::jobs {
namespace {

using namespace std::chrono_literals;

constexpr const char* kSuite = "suite";
constexpr const char* kDeepChecks = "deep-checks";

std::vector<std::string> TimingKeys() {
  return {"interval", "jitter", "timeout", "learning_runs", "learning_interval"};
}

Timing ReadTiming(const Settings& table, Timing timing) {
  timing.interval = table.Time("interval", 10ms).value_or(timing.interval);
  if (table.Has("jitter")) timing.jitter = table.Time("jitter", 0s);
  timing.timeout = table.Time("timeout", 10ms).value_or(timing.timeout);
  timing.learning_runs = table.Integer("learning_runs", 0, 1000).value_or(timing.learning_runs);
  timing.learning_interval =
      table.Time("learning_interval", 10ms).value_or(timing.learning_interval);
  if (timing.jitter >= timing.interval) {
    throw table.Mistake(
        table.Has("jitter") ? "jitter" : "interval",
        {.cause = fmt::format("jitter {} is not less than interval {}",
                              FormatDuration(*timing.jitter), FormatDuration(timing.interval)),
         .remedy = "lower jitter, or raise interval"});
  }
  return timing;
}

// The deep checks take seconds and load the whole device, so [schedule] does not make them
// frequent.
Timing DeepCheckTiming(const Timing& defaults) {
  return {.interval = std::max<Duration>(24h, defaults.interval),
          .timeout = std::max(kDefaultJobTimeout, defaults.timeout),
          .spreads_first_run = true};
}

// Throws InputError for a timeout within which one of the deep checks could never end.
void CheckDeepCheckTimeout(const Settings& table, Duration timeout) {
  const Device cpu{.id = std::string(kCpuDevice)};
  for (const Assignment& check : DeepChecks({cpu}, Level::kQuick))
    TimeoutFor(check.job, table, timeout);
}

struct EntryKind {
  std::string name;
  std::vector<std::string> keys;
};

std::vector<EntryKind> EntryKinds(const JobKinds& job_kinds) {
  std::vector<EntryKind> kinds;
  for (const JobKind& kind : job_kinds) {
    kinds.push_back({kind.name, {"devices"}});
    for (const JobKey& key : kind.keys) kinds.back().keys.push_back(key.name);
  }
  kinds.push_back({kSuite});
  kinds.push_back({kDeepChecks});
  return kinds;
}

void RefuseEndsByHand(const Settings& table) {
  for (const char* key : {kListenKey, kConnectKey}) {
    if (!table.Has(key)) continue;
    throw table.Mistake(key, {"the daemon chooses this job's partners", "leave this out"});
  }
}

}  // namespace

std::string ReadName(const Settings& table, const std::string& key) {
  std::string name = table.Text(key).value_or("");
  if (name.size() <= kLongestName) return name;
  throw table.Mistake(key,
                      {fmt::format("{} is over {} bytes long", key, kLongestName), "shorten it"});
}

Timing ReadSchedule(const Settings& table) {
  table.AllowOnly(TimingKeys());
  return ReadTiming(table, {});
}

JobEntry ReadJobEntry(const Settings& table, const Timing& defaults, const JobKinds& kinds,
                      std::vector<std::string> other_keys) {
  std::vector<std::string> common_keys = TimingKeys();
  std::ranges::move(other_keys, std::back_inserter(common_keys));
  common_keys.insert(common_keys.end(), {"kind", "name", "vendor", "model"});
  const std::string kind = table.Kind(EntryKinds(kinds), common_keys).name;
  const bool is_deep_checks = kind == kDeepChecks;
  JobEntry entry{.devices = ReadDeviceNames(table, "devices"),
                 .timing = ReadTiming(table, is_deep_checks ? DeepCheckTiming(defaults) : defaults),
                 .model = table.Text("model").value_or(""),
                 .is_deep_checks = is_deep_checks};
  if (const auto vendor = table.Choice("vendor", {"nvidia", "amd"}))
    entry.backend = *vendor == "amd" ? "hip" : "cuda";
  if (is_deep_checks) CheckDeepCheckTimeout(table, entry.timing.timeout);
  if (kind == kSuite || is_deep_checks) return entry;
  entry.job = ReadJob(kinds, ReadName(table, "name"), kind, table);
  CheckDeviceNames(*entry.job, table, "devices");
  if (entry.job->claims().partner) RefuseEndsByHand(table);
  entry.timing.timeout = TimeoutFor(*entry.job, table, entry.timing.timeout);
  if (entry.job->name.empty()) entry.job->name = DefaultName(*entry.job);
  return entry;
}

void ClaimName(const JobEntry& entry, const Settings& table, std::set<std::string>& names) {
  const std::string name = NameOfEntry(entry);
  if (names.insert(name).second) return;
  throw table.Mistake("name",
                      {.cause = fmt::format("there is a job \"{}\" already", name),
                       .remedy = entry.job ? "remove one, or give each its own name"
                                           : "remove one, or give each its own vendor or model"});
}

std::string NameOfEntry(const JobEntry& entry) {
  if (entry.job) return entry.job->name;
  const char* group = entry.is_deep_checks ? kDeepChecks : kSuite;
  return std::string(Trim(fmt::format("{} {} {}", group, entry.backend, entry.model)));
}

std::vector<JobEntry> DefaultEntries(const Timing& defaults) {
  return {{.timing = defaults}, {.timing = DeepCheckTiming(defaults), .is_deep_checks = true}};
}

std::string DescribeEntry(const JobEntry& entry) {
  const auto& [job, devices, timing, backend, model, is_deep_checks] = entry;
  const char* group = is_deep_checks ? "the deep checks:" : "the standard suite:";
  std::string what = job ? fmt::format("job \"{}\":", job->name) : group;
  for (const auto& [key, value] : job ? job->settings : TextMap()) {
    what += fmt::format(" {}={}", key,
                        key == kRepositoryKey ? WithoutCredentials(value, value) : value);
  }
  if (!devices.empty()) what += " on " + Join(devices, ", ");
  if (!backend.empty()) what += backend == "hip" ? " for AMD" : " for NVIDIA";
  if (!model.empty()) what += " for models " + model;
  return fmt::format("{} every {}, within {}", Printable(what), FormatDuration(timing.interval),
                     FormatDuration(timing.timeout));
}

}  // namespace benchwatch::jobs
