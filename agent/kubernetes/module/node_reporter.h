#pragma once

#include <memory>

#include "agent/kubernetes/module.h"

namespace benchwatch::agent::kubernetes {

// The reporter reads its Node once in each interval and at each new verdict, and writes only what
// differs. So it repairs whatever an outage, a crash or another writer has left wrong.
std::unique_ptr<NodeReporter> StartNodeReporter(const KubernetesModule::Setup& setup);

}  // namespace benchwatch::agent::kubernetes
