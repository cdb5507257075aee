#pragma once

#include <memory>

#include "agent/kubernetes/module.h"

namespace benchwatch::agent::kubernetes {

// A client of the kubelet's pod-resources API. It connects at its first call, and after a failure.
std::shared_ptr<PodAllocations> ConnectToKubelet(const KubernetesSettings& settings);

}  // namespace benchwatch::agent::kubernetes
