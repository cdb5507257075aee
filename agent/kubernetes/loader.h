#pragma once

#include "agent/kubernetes/module.h"

namespace benchwatch::agent {

// Loads the module, which stays loaded, and starts its parts. Throws Error if it is missing, and
// InputError if the settings name no Node or no API server.
KubernetesModule StartKubernetes(const KubernetesModule::Setup& setup);

}  // namespace benchwatch::agent
