#include "jobs/common/ranks.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "core/base/digest.h"
#include "core/base/text.h"
#include "core/os/environment.h"
#include "core/os/network.h"

namespace benchwatch::jobs {
namespace {

constexpr int kMostRanks = 16'384;

// These lie below torchrun's own ports, 29400 and 29500, and below those that Linux hands out.
constexpr int kFirstMeetingPort = 20'000;
constexpr int kMeetingPorts = 7'000;
constexpr std::size_t kPortsToTry = 4;

std::string VariableText(const char* name) {
  return name == nullptr ? "" : std::string(Trim(EnvironmentVariable(name).value_or("")));
}

std::optional<int> VariableNumber(const char* name, int least, int most) {
  const std::string text = VariableText(name);
  if (text.empty()) return std::nullopt;
  const std::int64_t number = ParseInteger(text).value_or(-1);
  if (number >= least && number <= most) return static_cast<int>(number);
  throw InputError(name,
                   {fmt::format("\"{}\" is not a whole number from {} to {}", text, least, most),
                    "leave this variable to the launcher, or correct it"});
}

std::vector<std::string> MasterAddress() { return Split(VariableText("MASTER_ADDR"), " []"); }

// Open MPI 4 says where mpirun is, as "1234.0;tcp://10.0.0.1,10.1.0.1:5678". Rank 0 is usually on
// the same machine.
std::vector<std::string> MpirunAddresses() {
  if (!MasterAddress().empty()) return MasterAddress();
  constexpr std::string_view kScheme = "tcp://";
  for (const std::string& part : Split(VariableText("OMPI_MCA_orte_hnp_uri"), ";")) {
    if (part.starts_with(kScheme))
      return Split(part.substr(kScheme.size(), part.rfind(':') - kScheme.size()), ",");
  }
  return {};
}

// The first name in a list such as "r[1-2]n[07,09],spare".
std::vector<std::string> FirstNodeOfStep() {
  const std::string list = VariableText("SLURM_STEP_NODELIST");
  std::string name;
  for (std::size_t at = 0; at < list.size() && list[at] != ','; ++at) {
    if (list[at] != '[') {
      name += list[at];
      continue;
    }
    name += list.substr(at + 1, list.find_first_of("-,]", at) - at - 1);
    at = std::min(list.find(']', at), list.size());
  }
  return Split(name, " ");
}

// The variables that one launcher sets.
struct RankLauncher {
  const char* count;
  const char* rank;
  const char* local_rank;
  const char* local_count;
  const char* machines;
  std::array<const char*, 3> job;  // Together they tell one job from another.
  std::vector<std::string> (*first_host)();
};

// One launcher may run inside another, as in `srun torchrun`, so the usual inner ones come first.
constexpr std::array<RankLauncher, 4> kRankLaunchers{{
    {"WORLD_SIZE",
     "RANK",
     "LOCAL_RANK",
     "LOCAL_WORLD_SIZE",
     nullptr,
     {"MASTER_PORT", "TORCHELASTIC_RUN_ID"},
     MasterAddress},
    {"OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_LOCAL_RANK",
     "OMPI_COMM_WORLD_LOCAL_SIZE",
     nullptr,
     {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_precondition_transports"},
     MpirunAddresses},
    {"PMI_SIZE",
     "PMI_RANK",
     "MPI_LOCALRANKID",
     "MPI_LOCALNRANKS",
     nullptr,
     {"MASTER_PORT", "SLURM_JOB_ID", "PBS_JOBID"},
     MasterAddress},
    // A batch script has SLURM_PROCID and SLURM_NTASKS too, but only a step has this count.
    {"SLURM_STEP_NUM_TASKS",
     "SLURM_PROCID",
     "SLURM_LOCALID",
     nullptr,
     "SLURM_STEP_NUM_NODES",
     {"SLURM_CLUSTER_NAME", "SLURM_JOB_ID", "SLURM_STEP_ID"},
     FirstNodeOfStep},
}};

// Only the launcher that has started this process gives it a local rank: srun may set PMI_RANK too.
const RankLauncher* FindRankLauncher(int count) {
  for (const bool needs_local_rank : {true, false}) {
    for (const RankLauncher& launcher : kRankLaunchers) {
      if (ParseInteger(VariableText(launcher.count)) == count &&
          !VariableText(launcher.rank).empty() &&
          !(needs_local_rank && VariableText(launcher.local_rank).empty())) {
        return &launcher;
      }
    }
  }
  return nullptr;
}

int CountMachines(const RankLauncher& launcher, int count) {
  if (const auto here = VariableNumber(launcher.local_count, 1, count))
    return (count + *here - 1) / *here;
  return VariableNumber(launcher.machines, 1, kMostRanks).value_or(0);
}

// Each job has ports of its own, so that jobs which share a machine seldom need a second try.
std::vector<int> PortsOfJob(const std::string& job) {
  constexpr std::size_t kDigits = 6;
  constexpr int kHexadecimal = 16;
  const std::string digest = Sha256("ports " + job);
  const std::optional<std::int64_t> launchers_own = ParseInteger(VariableText("MASTER_PORT"));
  std::vector<int> ports;
  for (std::size_t at = 0; ports.size() < kPortsToTry && at < digest.size(); at += kDigits) {
    const int port = kFirstMeetingPort +
                     std::stoi(digest.substr(at, kDigits), nullptr, kHexadecimal) % kMeetingPorts;
    if (port != launchers_own) ports.push_back(port);
  }
  return ports;
}

// The port is 0 if the user has given only a host.
std::optional<Endpoint> ReadMeetingPlace(const Settings& settings) {
  const std::optional<std::string> given = settings.Text("rendezvous");
  if (!given) return std::nullopt;
  const std::string text(Trim(*given));
  if (IsIpAddress(text)) return Endpoint{text};
  for (const std::string& spelling : {text, text + ":0"}) {
    if (auto endpoint = ParseEndpoint(spelling)) return endpoint;
  }
  throw settings.Mistake("rendezvous", {fmt::format("\"{}\" is not HOST or HOST:PORT", text),
                                        "name the machine of rank 0, such as node1 or node1:7500"});
}

}  // namespace

std::vector<JobKey> WithRankKeys(std::vector<JobKey> keys) {
  JobKey count{"ranks", "N", "How many processes the launcher starts; 1 keeps each to itself"};
  for (const RankLauncher& launcher : kRankLaunchers) count.variables.emplace_back(launcher.count);
  keys.push_back(count);
  keys.push_back(
      {"rendezvous", "HOST[:PORT]", "Where the ranks meet: rank 0's machine (from the launcher)"});
  return keys;
}

void RefuseRankKeys(const Settings& settings) {
  RefuseAddressKeys(settings, {"ranks", "rendezvous"});
}

Ranks ReadRanks(const Settings& settings) {
  Ranks ranks{.count = settings.Integer("ranks", 1, kMostRanks).value_or(1)};
  const std::optional<Endpoint> place = ReadMeetingPlace(settings);
  if (ranks.count == 1) return ranks;
  const RankLauncher* launcher = FindRankLauncher(ranks.count);
  if (launcher == nullptr) {
    throw settings.Mistake(
        "ranks", {fmt::format("no launcher has started this as one of {} ranks", ranks.count),
                  "start that many with srun, mpirun or torchrun, or give --ranks 1"});
  }
  ranks.rank = *VariableNumber(launcher->rank, 0, ranks.count - 1);
  ranks.local_rank = VariableNumber(launcher->local_rank, 0, kMostRanks).value_or(ranks.rank);
  ranks.machines = CountMachines(*launcher, ranks.count);

  ranks.hosts = launcher->first_host();
  if (ranks.machines == 1) ranks.hosts = {"127.0.0.1"};
  if (place) ranks.hosts = {place->host};
  if (ranks.hosts.empty()) {
    throw settings.Mistake("ranks", {"the launcher does not say where rank 0 runs",
                                     "name that machine with --rendezvous HOST"});
  }
  std::string job;
  for (const char* name : launcher->job) job += VariableText(name) + "\n";
  ranks.ports = place && place->port != 0 ? std::vector{place->port} : PortsOfJob(job);
  ranks.secret = Sha256(job + VariableText("BENCHWATCH_RENDEZVOUS_SECRET"));
  return ranks;
}

}  // namespace benchwatch::jobs
