#pragma once

// What the agent and its Kubernetes module know of each other.

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "agent/kubernetes/settings.h"
#include "agent/sharing/allocations.h"
#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/model/node.h"
#include "core/model/series.h"

namespace benchwatch::agent {

// Knows what this machine's pods have been given. Thread-safe.
class PodAllocations {
 public:
  virtual ~PodAllocations() = default;

  // Asks the kubelet afresh, which may take two seconds. `devices` must include the ignored GPUs.
  // A failure is the result's `problem`, and so is `stop`, which ends the call at once.
  virtual Allocations Read(const std::vector<Device>& devices, const std::stop_token& stop) = 0;
};

// Keeps this machine's Node up to date, on a thread of its own. No call waits for the API server,
// except that the destructor withdraws an all-clear, and gives up if a call takes five seconds.
class NodeReporter {
 public:
  struct View {
    bool has_asked = false;  // The first attempt to read the Node is over.
    TextMap labels;          // As last read, even before a restart.
    std::vector<std::string> problems;

    bool operator==(const View&) const = default;
  };

  virtual ~NodeReporter() = default;

  virtual void SetVerdict(const NodeState& verdict) = 0;
  [[nodiscard]] virtual View view() const = 0;
};

struct KubernetesModule {
  struct Setup {
    KubernetesSettings settings;
    std::string labels_file;
    // These two must outlive the reporter.
    const Clock& clock;
    const Log& log;
  };

  // A call that has been abandoned may still hold it.
  std::shared_ptr<PodAllocations> pods;
  std::unique_ptr<NodeReporter> node;
};

// The module exports this function. Its number rises whenever a type above changes.
using StartKubernetesFunction = void(const KubernetesModule::Setup& setup, KubernetesModule& parts);
inline constexpr const char* kStartKubernetesName = "BenchwatchKubernetes1";

}  // namespace benchwatch::agent
