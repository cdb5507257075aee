#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "client/admin/local_agent.h"
#include "client/commands.h"
#include "client/common.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/launch/launcher.h"
#include "core/model/host.h"
#include "core/model/wording/series_names.h"
#include "core/os/accounts.h"
#include "core/os/environment.h"
#include "core/os/event_loop.h"
#include "core/rpc/daemon_client.h"
#include "core/rpc/leader.h"
#include "core/tls/certificates.h"
#include "jobs/common/gpu_group.h"
#include "jobs/common/nics.h"

namespace benchwatch::client {
namespace {

using namespace std::chrono_literals;

constexpr Duration kMostClockLead = 30s;
constexpr Duration kCertificateNotice = std::chrono::days(30);

struct Check {
  std::string topic;
  Problem finding;  // The check has failed if this has a remedy.
};

class Doctor {
 public:
  explicit Doctor(const Settings& flags) : flags_(flags) {}

  std::vector<Check> Examine() {
    const std::string worker = SiblingProgram("benchwatch-worker");
    const bool can_measure = access(worker.c_str(), X_OK) == 0;
    const std::optional<NodeState> agent = ExamineAgent();
    if (can_measure) {
      ExamineDrivers(worker);
      ExamineNics(worker);
      ExaminePermissions(agent ? agent->job_user : "");
    }
    if (!agent || ChosenAddress(flags_)) ExamineDaemon();
    return checks_;
  }

 private:
  void Note(std::string topic, std::string what, std::string remedy = "") {
    checks_.push_back({std::move(topic), {std::move(what), std::move(remedy)}});
  }

  std::optional<NodeState> ExamineAgent() {
    constexpr const char* kJoinFile = "/etc/benchwatch/agent.join";
    if (struct stat about{}; stat(kJoinFile, &about) == 0 && (about.st_mode & S_IROTH) != 0) {
      Note("agent", "every user can read the join file", fmt::format("chmod o-r {}", kJoinFile));
    }
    try {
      NodeState state = AskLocalAgent(flags_, {});
      if (state.link_problem.empty()) {
        Note("connection", fmt::format("the agent reports to {} as {}", state.server, state.host));
      } else {
        Note("connection", "the agent has no link: " + state.link_problem,
             "if that names no remedy, check that the daemon runs and that its port is open; a "
             "machine that has never joined needs a file from `benchwatch invite`");
      }
      if (state.clock_lead) ExamineClock(*state.clock_lead);
      for (const std::string& problem : state.watch_problems) NoteProblem("watch", problem);
      return state;
    } catch (const Error& error) {
      const bool expected =
          flags_.Has("agent_socket") || access("/etc/benchwatch/agent.toml", F_OK) == 0;
      Note("agent", expected ? error.problem().cause : "none runs here",
           expected ? error.problem().remedy : "");
      return std::nullopt;
    }
  }

  void ExamineDrivers(const std::string& worker) {
    const Launcher launcher({worker}, clock_);
    std::vector<Device> gpus;
    const std::vector<Device> devices = RunLoop(launcher.Probe(kProbeTimeout, {}));
    for (const Device& device : devices) {
      if (!device.usable()) {
        Note("drivers", DescribeDevice(device),
             "if that names no remedy, see whether nvidia-smi or amd-smi works, and look at dmesg");
      } else if (device.is_gpu()) {
        Note("drivers", DescribeDevice(device));
        gpus.push_back(device);
      }
    }
    for (const DeviceCounters& counters : RunLoop(launcher.ReadCounters(devices, {}, /*all=*/true)))
      ExamineCounters(counters);
    if (gpus.empty())
      return Note("drivers", "no usable GPU, so the standard suite measures the CPU");
    ExamineGroup(jobs::LargestGpuGroup(gpus));
    const auto examine = [this](const std::vector<GpuUse>& uses) {
      for (const GpuUse& use : uses) ExamineUse(use);
      return false;
    };
    RunLoop(launcher.WatchGpus(gpus, examine, {}));
  }

  // A machine need not have the library, so its absence is no failure.
  void ExamineGroup(const std::vector<Device>& gpus) {
    if (gpus.size() < 2) return;
    const std::string& library = gpus.front().communication_library;
    if (!library.empty()) {
      return Note("libraries",
                  fmt::format("{} is there, so the standard suite has an all-reduce over {} GPUs",
                              library, gpus.size()));
    }
    Note("libraries",
         fmt::format("{} cannot be loaded, so the standard suite has no all-reduce; install it, or "
                     "name its file in BENCHWATCH_NCCL_LIBRARY",
                     IsAmd(gpus.front()) ? "RCCL (librccl.so.1)" : "NCCL (libnccl.so.2)"));
  }

  void ExamineCounters(const DeviceCounters& counters) {
    const std::string name = ShortDevice(counters.device);
    if (!counters.problem.empty()) return NoteUnread("the counters of " + name, counters.problem);
    std::map<std::string, std::vector<std::string>> names_by_cause;
    for (const auto& [reading, cause] : counters.unreadable)
      names_by_cause[cause].push_back(reading);
    for (const auto& [cause, names] : names_by_cause)
      NoteUnread(fmt::format("{} of {}", Join(names, ", "), name), cause);
    const auto persistence = counters.values.find("persistence_mode");
    const bool is_slow = persistence != counters.values.end() && persistence->second == 0;
    Note("counters",
         fmt::format("{} gives {}{}", name, Count(std::ssize(counters.values), "reading"),
                     is_slow ? "; they would cost less with nvidia-persistenced running" : ""));
  }

  void NoteUnread(const std::string& what, const std::string& why) {
    NoteProblem("counters", fmt::format("cannot read {}: {}", what, why));
  }

  // `problem` is a cause, which may be followed by a semicolon and a remedy.
  void NoteProblem(std::string topic, const std::string& problem) {
    const std::size_t end = problem.rfind("; ");
    Note(std::move(topic), problem.substr(0, end),
         end == std::string::npos ? "see whether the vendor's own tool can, and look at dmesg"
                                  : problem.substr(end + 2));
  }

  // Only a machine that is to measure its network needs UCX, so its absence is no failure. An
  // RDMA port that an installed UCX cannot use is one, since programs would fall back to TCP.
  void ExamineNics(const std::string& worker) {
    const Launcher launcher({worker}, clock_);
    for (const Device& nic : RunLoop(launcher.ProbeNics({}))) {
      const bool is_optional = nic.id != kUnknownGpus && !jobs::IsRdmaNic(nic.id);
      if (!nic.usable() && is_optional) {
        Note("NICs", "they cannot be measured: " + nic.problem);
      } else if (nic.usable()) {
        Note("NICs", fmt::format("{} carries {}", nic.id, nic.model));
      } else if (nic.id == kUnknownGpus) {
        Note("NICs", "UCX crashes or hangs",
             "see what `benchwatch-worker nics` and `ucx_info -d` say");
      } else {
        NoteProblem("NICs", nic.problem);
      }
    }
  }

  void ExamineUse(const GpuUse& use) {
    const std::string gpu = ShortDevice(use.device);
    if (!use.known) {
      Note("drivers", "the driver does not say who uses " + gpu + ", so users could be disturbed",
           "install libnvidia-ml.so.1, which comes with the driver, or mount /sys");
    } else if (use.exclusive) {
      Note("drivers",
           gpu + " is in exclusive-process mode, and is measured only with the Slurm prolog");
    }
  }

  void ExaminePermissions(const std::string& job_user) {
    const auto account = job_user.empty() ? FindAccount(geteuid()) : FindAccount(job_user);
    if (!account) return;
    std::vector<std::string> nodes{"/dev/kfd"};
    for (const std::string& name : ListFolder("/dev/dri")) {
      if (name.starts_with("renderD") && access("/dev/kfd", F_OK) == 0)
        nodes.push_back("/dev/dri/" + name);
    }
    for (const std::string& name : ListFolder("/dev")) {
      if (name.starts_with("nvidia")) nodes.push_back("/dev/" + name);
    }
    for (const char* node : {"/dev/nvidiactl", "/dev/nvidia-uvm"}) {
      if (ListFolder("/proc/driver/nvidia/gpus").empty() || access(node, F_OK) == 0) continue;
      Note("permissions", fmt::format("{} is missing, and the agent may not create it", node),
           "install nvidia-modprobe, and restart the agent's unit, which makes the device files");
    }
    int open_to_it = 0;
    for (const std::string& node : nodes) {
      struct stat about {};
      if (stat(node.c_str(), &about) != 0 || !S_ISCHR(about.st_mode)) continue;
      const bool in_group = std::ranges::count(account->groups, about.st_gid) > 0;
      const unsigned shift = about.st_uid == account->user ? 6 : in_group ? 3 : 0;
      if (account->user == 0 || ((about.st_mode >> shift) & 6U) == 6U) {
        ++open_to_it;
        continue;
      }
      Note("permissions", fmt::format("{} may not use {}", account->name, node),
           fmt::format("usermod -aG $(stat -c %G {}) {}", node, account->name));
    }
    Note("permissions",
         fmt::format("{} may use {}", account->name, Count(open_to_it, "GPU device file")));
  }

  void ExamineDaemon() {
    try {
      const Address named = FindDaemon(flags_);
      const Address address = FindLeader(named).address;
      if (address.UsesTls() && WhyUnreachable(address).empty()) {
        ExamineCertificate(
            Handshake(Connect(address.endpoint, 5s), address.endpoint.host, address.authority));
      }
      const Status status = DaemonClient(address).GetStatus({.host = HostName()}, 1);
      Note("connection",
           fmt::format("benchwatchd {} answers at {}", status.version, address.ToString()));
      for (const Address& other : named.Each()) {
        if (other.ToString() != address.ToString()) ExamineStandby(other);
      }
      ExamineClock(clock_.Now() - status.time);
      if (!status.store_problem.empty()) {
        Note("store", status.store_problem, "do that on the machine that has the database");
      }
      for (const ChannelState& channel : status.channels) {
        if (channel.error.empty()) continue;
        Note("channels", fmt::format("{}: {}", channel.name, channel.error),
             "mend it, and run `benchwatch notify test`");
      }
    } catch (const InputError&) {
      throw;
    } catch (const Error& error) {
      const auto& [cause, remedy] = error.problem();
      Note("connection", cause,
           remedy.empty() ? "see above, and docs/guide/troubleshooting.md" : remedy);
    }
  }

  // A daemon that waits keeps its TCP port closed, so here it looks like one that is down.
  void ExamineStandby(const Address& address) {
    const std::string why = WhyUnreachable(address);
    if (why.empty()) return Note("standby", address.ToString() + " accepts connections");
    if (address.IsTcp() && why == "nothing is listening") {
      return Note("standby", address.ToString() + " waits or is down; its /healthz says which");
    }
    Note("standby", fmt::format("{}: {}", address.ToString(), why),
         "start that daemon, or correct its address in the list");
  }

  void ExamineCertificate(const Certificate& certificate) {
    const bool soon = certificate.expires - clock_.Now() < kCertificateNotice;
    Note("certificate",
         fmt::format("trusted, and valid until {} UTC", FormatSeconds(certificate.expires)),
         soon ? "renew it, and reload the daemon" : "");
  }

  void ExamineClock(Duration lead) {
    if (std::chrono::abs(lead) <= kMostClockLead) return Note("clock", "agrees with the daemon's");
    Note("clock",
         fmt::format("{} {} the daemon's, which misplaces results",
                     FormatRoughly(std::chrono::abs(lead)), lead > 0s ? "ahead of" : "behind"),
         "run `timedatectl set-ntp true` on both machines");
  }

  const Settings& flags_;
  SystemClock clock_;
  std::vector<Check> checks_;
};

ExitStatus RunDoctor(const Settings& flags) {
  const std::vector<Check> checks = Doctor(flags).Examine();
  const auto passed = [](const Check& check) { return check.finding.remedy.empty(); };
  if (flags.Has("json")) {
    PrintJson(Json::Array(checks, [&passed](const Check& check) {
      return Json::Object({{"topic", check.topic},
                           {"ok", passed(check)},
                           {"finding", check.finding.cause},
                           {"remedy", passed(check) ? Json() : Json(check.finding.remedy)}});
    }));
  } else {
    for (const Check& check : checks) {
      Print(fmt::format("{:<4} {:<11}  {}\n", passed(check) ? "ok" : "BAD", check.topic,
                        Printable(check.finding.cause)));
      if (!passed(check)) Print(fmt::format("{:18}fix: {}\n", "", Printable(check.finding.remedy)));
    }
  }
  return std::ranges::all_of(checks, passed) ? ExitStatus::kFine : ExitStatus::kNoVerdict;
}

}  // namespace

Command DoctorCommand() {
  return {
      .name = "doctor",
      .summary =
          "Check drivers, counters, NICs, device permissions, clock, certificate and connection",
      .examples = {"benchwatch doctor"},
      .options = {AgentSocketOption(), JsonOption()},
      .run = RunDoctor};
}

}  // namespace benchwatch::client
