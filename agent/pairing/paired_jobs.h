#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/instructions.h"
#include "agent/job_source.h"
#include "agent/scheduling/schedule.h"
#include "jobs/kinds.h"

namespace benchwatch::agent {

// Offers the daemon the jobs of the config that need a partner, and carries out its PairOrder. The
// daemon decides when they run. An order can name only one of those jobs and one of its NICs.
class PairedJobs final : public JobSource {
 public:
  // All of these must outlive it. A reload may change `config` at any time.
  PairedJobs(const AgentConfig& config, const Instructions& instructions, Schedule& schedule,
             const Clock& clock)
      : config_(config), instructions_(instructions), schedule_(schedule), clock_(clock) {}

  [[nodiscard]] bool TakesOver(const PlannedJob& job) const override;
  std::vector<OneOffJob> Ready(const std::vector<Device>& devices,
                               const std::vector<PlannedJob>& taken_over) override;
  [[nodiscard]] bool IsWithdrawn(const OneOffJob& job) const override;
  [[nodiscard]] std::string WhyDisturbed(const OneOffJob& job) const override;
  void OnReserved(const OneOffJob& job) override;
  void OnListening(int port) override;
  bool OnResult(const OneOffJob& job, Measurement& result) override;
  void OnFinished(const OneOffJob& job, Duration took, bool faulty) override;
  void AddToReport(AgentReport& report, const WhyDeferred& why_deferred) override;

 private:
  void TakeOrder();
  [[nodiscard]] const PlannedJob* OrderedJob() const;
  // Throws InputError if the test is not one that `job` can run.
  [[nodiscard]] OneOffJob TestOf(const PlannedJob& job, const PairTest& test) const;
  [[nodiscard]] JobState StateOf(const PlannedJob& job, const std::string& obstacle) const;
  [[nodiscard]] bool IsTriggered(const PlannedJob& job) const;

  const AgentConfig& config_;
  const Instructions& instructions_;
  Schedule& schedule_;
  const Clock& clock_;
  JobKinds kinds_ = jobs::BuiltInKinds();
  std::vector<PlannedJob> jobs_;
  std::optional<PairOrder> order_;
  PairReport progress_;
  std::string key_;           // Of the one-off job that is listed for the order.
  std::string last_refusal_;  // Until the machine is next reserved.
};

}  // namespace benchwatch::agent
