#include "agent/config.h"

#include <fmt/core.h>

#include <set>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/job/following.h"
#include "core/job/partner.h"
#include "core/os/environment.h"
#include "core/os/network.h"
#include "jobs/suite.h"

namespace benchwatch::agent {
namespace {

constexpr std::uint64_t kSmallestOutbox = 16U << 10U;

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
  for (const Assignment& check : jobs::DeepChecks({cpu}, jobs::Level::kQuick))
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

std::string ReadName(const Settings& table, const std::string& key) {
  std::string name = table.Text(key).value_or("");
  if (name.size() <= kLongestName) return name;
  throw table.Mistake(key,
                      {fmt::format("{} is over {} bytes long", key, kLongestName), "shorten it"});
}

std::string ReadFabricAddress(const Settings& table) {
  table.AllowOnly({"address"});
  const std::optional<std::string> address = table.Text("address");
  if (!address) return "";
  const auto endpoint = ParseEndpoint(Endpoint{std::string(Trim(*address)), 1}.ToString());
  if (endpoint && !endpoint->IsEverywhere()) return endpoint->host;
  throw table.Mistake("address", {"this is not a name or an address that other machines can use",
                                  "write it like \"10.0.3.7\" or \"rig-07\", without a port"});
}

void RefuseEndsByHand(const Settings& table) {
  for (const char* key : {kListenKey, kConnectKey}) {
    if (!table.Has(key)) continue;
    throw table.Mistake(key, {"the daemon chooses this job's partners", "leave this out"});
  }
}

JobEntry ReadEntry(const Settings& table, const Timing& defaults, const JobKinds& kinds) {
  std::vector<std::string> common_keys = TimingKeys();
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

void AddForEachBranch(JobEntry entry, const JobKinds& kinds, std::vector<JobEntry>& entries) {
  if (!entry.job) return entries.push_back(std::move(entry));
  for (Job& job : SplitByBranch(kinds, *entry.job)) {
    entry.job = std::move(job);
    entries.push_back(entry);
  }
}

}  // namespace

AgentConfig ReadAgentConfig(const Settings& file, const JobKinds& kinds) {
  file.AllowOnly({"host", "server", "token_file", "authority", "ignore_gpus", "labels", "sharing",
                  "watch", "builds", "fabric", "outbox_size", "schedule", "job"});
  AgentConfig config{.host = ReadName(file, "host"),
                     .ignored_gpus = file.List("ignore_gpus"),
                     .labels = file.Table("labels").Texts(),
                     .sharing = ReadSharingPolicy(file.Table("sharing")),
                     .watch = ReadWatchSettings(file.Table("watch")),
                     .builds = ReadBuildSettings(file.Table("builds"))};
  if (config.host.empty()) config.host = HostName();
  config.server = ChosenAddress(file);
  config.fabric_address = ReadFabricAddress(file.Table("fabric"));
  config.outbox_bytes = file.Size("outbox_size").value_or(config.outbox_bytes);
  if (config.outbox_bytes < kSmallestOutbox) {
    throw file.Mistake("outbox_size",
                       {"an outbox that small would drop results before they can be sent",
                        "write a size like \"64M\", of at least 16K"});
  }

  const Settings schedule = file.Table("schedule");
  schedule.AllowOnly(TimingKeys());
  const Timing defaults = ReadTiming(schedule, {});
  std::set<std::string> names;
  for (const Settings& table : file.Tables("job")) {
    JobEntry entry = ReadEntry(table, defaults, kinds);
    const std::string name =
        entry.job
            ? entry.job->name
            : std::string(Trim(fmt::format("{} {} {}", entry.is_deep_checks ? kDeepChecks : kSuite,
                                           entry.backend, entry.model)));
    if (!names.insert(name).second) {
      throw table.Mistake(
          "name", {.cause = fmt::format("there is a job \"{}\" already", name),
                   .remedy = entry.job ? "remove one, or give each its own name"
                                       : "remove one, or give each its own vendor or model"});
    }
    AddForEachBranch(std::move(entry), kinds, config.jobs);
  }
  if (config.jobs.empty()) {
    config.jobs.push_back({.timing = defaults});
    config.jobs.push_back({.timing = DeepCheckTiming(defaults), .is_deep_checks = true});
  }
  return config;
}

std::string DescribeConfig(const AgentConfig& config) {
  std::string text = fmt::format("host: {}\n", Printable(config.host));
  if (config.server) text += fmt::format("server: {}\n", Printable(config.server->ToString()));
  for (const auto& [name, value] : config.labels)
    text += Printable(fmt::format("label: {}={}", name, value)) + "\n";
  if (!config.fabric_address.empty())
    text += fmt::format("address for partners: {}\n", config.fabric_address);
  text += Describe(config.sharing) + Describe(config.watch);
  for (const auto& [job, devices, timing, backend, model, is_deep_checks] : config.jobs) {
    const char* group = is_deep_checks ? "the deep checks:" : "the standard suite:";
    std::string what = job ? fmt::format("job \"{}\":", job->name) : group;
    for (const auto& [key, value] : job ? job->settings : TextMap()) {
      what += fmt::format(" {}={}", key,
                          key == kRepositoryKey ? WithoutCredentials(value, value) : value);
    }
    if (!devices.empty()) what += " on " + Join(devices, ", ");
    if (!backend.empty()) what += backend == "hip" ? " for AMD" : " for NVIDIA";
    if (!model.empty()) what += " for models " + model;
    text += fmt::format("{} every {}, within {}\n", Printable(what),
                        FormatDuration(timing.interval), FormatDuration(timing.timeout));
  }
  return text;
}

}  // namespace benchwatch::agent
