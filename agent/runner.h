#pragma once

#include <optional>
#include <stop_token>
#include <vector>

#include "agent/extra_runs.h"
#include "agent/schedule.h"
#include "agent/uplink.h"

namespace benchwatch {

// Finds the machine's devices, runs the jobs that are due, and puts every result in the outbox.
class Runner {
 public:
  Runner(AgentConfig config, const Launcher& launcher, Schedule& schedule, Outbox& outbox,
         Inbox& inbox, Uplink& uplink, const Clock& clock, const Log& log)
      : config_(std::move(config)),
        launcher_(launcher),
        schedule_(schedule),
        outbox_(outbox),
        inbox_(inbox),
        uplink_(uplink),
        clock_(clock),
        log_(log) {}

  // Returns only at `stop`.
  void Run(const std::stop_token& stop);

  // Runs what is due, and returns how long it is until something next is.
  Duration Step(const std::stop_token& stop);

 private:
  struct DueJob {
    const PlannedJob* job;
    bool extra;
  };

  void Probe(const std::stop_token& stop);
  [[nodiscard]] std::vector<DueJob> DueJobs() const;
  void RunJobs(const std::vector<DueJob>& jobs, const std::stop_token& stop);
  void Keep(const Measurement& result, const std::stop_token& stop);
  Duration Publish();

  AgentConfig config_;
  const Launcher& launcher_;
  Schedule& schedule_;
  Outbox& outbox_;
  Inbox& inbox_;
  Uplink& uplink_;
  const Clock& clock_;
  const Log& log_;
  std::optional<TimePoint> probed_;
  std::vector<Device> devices_;
  std::vector<std::string> ignored_gpus_;
  std::vector<PlannedJob> plan_;
  ExtraRunPace extra_runs_;
  TimePoint started_ = clock_.Now();
};

}  // namespace benchwatch
