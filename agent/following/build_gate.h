#pragma once

#include <optional>
#include <string>

#include "agent/instructions.h"
#include "agent/machine.h"
#include "agent/sharing/policy.h"
#include "core/launch/processes.h"

namespace benchwatch::agent {

// Says whether fetching and building would disturb the machine's users now.
class BuildGate {
 public:
  // All four must outlive it. A reload may change `policy` at any time.
  BuildGate(Machine& machine, const SharingPolicy& policy, const Instructions& instructions,
            const Clock& clock)
      : machine_(machine), policy_(policy), instructions_(instructions), clock_(clock) {}

  // Both are empty if nothing is in the way.

  [[nodiscard]] std::string WhyNotFetch() const;
  // The load that it judges is that since an earlier call, so call it about once a second.
  std::string WhyNotBuild();

 private:
  Machine& machine_;
  const SharingPolicy& policy_;
  const Instructions& instructions_;
  const Clock& clock_;
  CpuTimes cpu_times_;
  std::optional<TimePoint> cpu_times_read_;
  std::string why_busy_;
};

}  // namespace benchwatch::agent
