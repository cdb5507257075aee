#pragma once

// The interface between a kind of job and the programs that plan and start jobs. The kinds are in
// jobs/, and nothing in core/ or agent/ knows a particular one.

#include <memory>
#include <string>
#include <vector>

#include "core/config/settings.h"
#include "core/job/step.h"

namespace benchwatch {

// A setting of a job kind: a key in the agent's config, and a flag of `benchwatch run`.
struct JobKey {
  std::string name;
  std::string value;  // What the help calls its value.
  std::string help;
  std::vector<std::string> variables;  // `benchwatch run` also reads these environment variables.
  bool is_argument = false;            // It is the argument of `benchwatch run KIND`, not a flag.
  bool is_list = false;                // Its items are kept apart, whatever they hold.
  bool may_hold_secrets = false;       // Its items are NAME=VALUE, and some must not be shown.
  bool only_in_agent = false;          // It is no flag of `benchwatch run`.
};

// Which devices a job is given to, unless the user chooses.
enum class DeviceUse {
  kCpu,
  kCpuUnlessChosen,
  kGpus,
  kGpusOrElseCpu,
  kAll,
  kNamesItsOwn,  // Its settings name the devices. It runs once, assigned to the CPU.
};

enum class WorkerUse {
  kShared,  // It runs in one worker with the neighbouring jobs of its device.
  kFresh,   // It must be the first job of its worker.
  kOwn,     // It must be the only job of its worker.
};

// What a job needs to have to itself. Every job claims its own device and the GPUs that its results
// name, and a job that claims no GPU claims the CPUs. claims.h has what follows from this.
struct Claims {
  DeviceUse devices = DeviceUse::kGpusOrElseCpu;
  WorkerUse worker = WorkerUse::kShared;
  // When it is assigned to the CPU, it claims the CPUs even if it claims GPUs too.
  bool cpus = false;
  // It starts programs that may use any GPU that they can see, so it claims all of those.
  bool visible_gpus = false;
  TextMap environment;  // The variables of those programs, which may change what they see.
  // How many processes on each GPU work for those programs without descending from them.
  int outside_processes = 0;
  // It fills its device's memory, unless it is given the setting kLeaveRoomKey.
  bool whole_memory = false;
  // The GPUs that it claims work as one. Its results carry the telemetry of all of them, and its
  // threads are not bound to one NUMA node.
  bool gpus_as_one = false;
  // It runs together with a partner on another machine, as partner.h describes.
  bool partner = false;
  // It may use managed memory, which the driver counts for no process.
  bool managed_memory = false;
};

inline constexpr const char* kLeaveRoomKey = "leave_room";

struct Following;

// The settings of one job, read and checked. Each kind derives its own.
class JobSpec {
 public:
  virtual ~JobSpec() = default;

  [[nodiscard]] virtual Claims claims() const = 0;

  // Plans the job, without touching a device. Throws InputError if it cannot run at `site`.
  [[nodiscard]] virtual std::vector<Step> Steps(const Site& site) const = 0;

  // The longest that a step is meant to last, if the job's settings say.
  [[nodiscard]] virtual Duration length() const { return {}; }

  // The ids of the GPUs that the job uses although none of its results names them.
  [[nodiscard]] virtual std::vector<std::string> OtherGpus(const Site& /*site*/) const {
    return {};
  }

  // For a job that claims a partner: the NICs of this machine that it measures.
  [[nodiscard]] virtual std::vector<std::string> Nics() const { return {}; }

  // Whether the setting `key` makes a difference at `site`.
  [[nodiscard]] virtual bool Uses(const std::string& /*key*/, const Site& /*site*/) const {
    return true;
  }

  // False in each rank of a parallel job but the first, which prints the results for all of them.
  [[nodiscard]] virtual bool prints_results() const { return true; }

  // Null unless the job measures the commits of a repository. following.h describes it.
  [[nodiscard]] virtual const Following* following() const { return nullptr; }

  // The text that `--summary FILE` writes, for a kind that has "summary" among its output keys.
  [[nodiscard]] virtual std::string Summary(const std::vector<Measurement>& /*results*/) const {
    return "";
  }
};

struct JobKind {
  std::string name;
  std::string summary;                // One line for the help.
  std::vector<std::string> examples;  // Each follows `benchwatch run NAME`.
  std::vector<JobKey> keys;
  std::vector<JobKey> output_keys;  // Flags of `benchwatch run` that only change its output.
  // Throws InputError. A kind that reads files keeps what it read in `snapshot`. The worker is
  // given that snapshot in place of the files, so that it runs what was checked.
  std::shared_ptr<const JobSpec> (*read)(const Settings& settings, std::string& snapshot);
  // Null if only an agent's own config may hold such a job. Otherwise the fleet's suite may, unless
  // this throws InputError, as it must for settings that name a program, a path or an address.
  void (*check_for_fleet)(const Settings& settings) = nullptr;
};

using JobKinds = std::vector<JobKind>;

// The `check_for_fleet` of a kind none of whose keys names anything outside benchwatch.
inline void AlwaysFitsFleet(const Settings& /*settings*/) {}

inline Problem NotForFleet(const std::string& why) {
  return {why + ", so it cannot come from the daemon", "put this job in the agents' own configs"};
}

// Throws InputError if `settings` has one of `keys`, which are about other machines.
inline void RefuseAddressKeys(const Settings& settings, const std::vector<std::string>& keys) {
  for (const std::string& key : keys) {
    if (settings.Has(key)) throw settings.Mistake(key, NotForFleet(key + " opens a connection"));
  }
}

// The `read` of a kind whose spec is constructed from the settings, and optionally the snapshot.
template <typename Spec>
std::shared_ptr<const JobSpec> ReadSpec(const Settings& settings, std::string& snapshot) {
  if constexpr (std::is_constructible_v<Spec, const Settings&, std::string&>) {
    return std::make_shared<Spec>(settings, snapshot);
  } else {
    return std::make_shared<Spec>(settings);
  }
}

}  // namespace benchwatch
