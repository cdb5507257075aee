#include "agent/config.h"

#include <fmt/core.h>

#include <set>

#include "core/base/text.h"
#include "core/job/following.h"
#include "core/os/environment.h"
#include "core/os/network.h"

namespace benchwatch::agent {
namespace {

constexpr std::uint64_t kSmallestOutbox = 16U << 10U;

std::string ReadFabricAddress(const Settings& table) {
  table.AllowOnly({"address"});
  const std::optional<std::string> address = table.Text("address");
  if (!address) return "";
  const auto endpoint = ParseEndpoint(Endpoint{std::string(Trim(*address)), 1}.ToString());
  if (endpoint && !endpoint->IsEverywhere()) return endpoint->host;
  throw table.Mistake("address", {"this is not a name or an address that other machines can use",
                                  "write it like \"10.0.3.7\" or \"rig-07\", without a port"});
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
                  "watch", "builds", "fabric", "outbox_size", "follow_fleet", "schedule", "job",
                  "kubernetes"});
  AgentConfig config{.host = jobs::ReadName(file, "host"),
                     .ignored_gpus = file.List("ignore_gpus"),
                     .labels = file.Table("labels").Texts(),
                     .sharing = ReadSharingPolicy(file.Table("sharing")),
                     .watch = ReadWatchSettings(file.Table("watch")),
                     .builds = ReadBuildSettings(file.Table("builds"))};
  if (file.Has("kubernetes")) config.kubernetes = ReadKubernetesSettings(file.Table("kubernetes"));
  if (config.host.empty() && config.kubernetes) config.host = config.kubernetes->node;
  if (config.host.empty()) config.host = HostName();
  config.server = ChosenAddress(file);
  config.fabric_address = ReadFabricAddress(file.Table("fabric"));
  config.outbox_bytes = file.Size("outbox_size").value_or(config.outbox_bytes);
  if (config.outbox_bytes < kSmallestOutbox) {
    throw file.Mistake("outbox_size",
                       {"an outbox that small would drop results before they can be sent",
                        "write a size like \"64M\", of at least 16K"});
  }

  const Timing defaults = jobs::ReadSchedule(file.Table("schedule"));
  std::set<std::string> names;
  for (const Settings& table : file.Tables("job")) {
    JobEntry entry = jobs::ReadJobEntry(table, defaults, kinds);
    jobs::ClaimName(entry, table, names);
    AddForEachBranch(std::move(entry), kinds, config.jobs);
  }
  config.has_own_jobs = !config.jobs.empty();
  config.follows_fleet = file.Switch("follow_fleet").value_or(!config.has_own_jobs);
  if (!config.has_own_jobs) config.jobs = jobs::DefaultEntries(defaults);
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
  if (config.kubernetes) text += Describe(*config.kubernetes);
  for (const JobEntry& entry : config.jobs) text += jobs::DescribeEntry(entry) + "\n";
  if (config.follows_fleet) {
    text += fmt::format("the fleet's suite: {} these jobs, if the daemon has one\n",
                        config.has_own_jobs ? "beside" : "in place of");
  }
  return text;
}

}  // namespace benchwatch::agent
