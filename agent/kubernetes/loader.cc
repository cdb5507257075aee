#include "agent/kubernetes/loader.h"

#include <dlfcn.h>

#include "core/os/environment.h"

namespace benchwatch::agent {

KubernetesModule StartKubernetes(const KubernetesModule::Setup& setup) {
  if (setup.settings.node.empty()) {
    throw InputError("[kubernetes]", {"the name of this machine's Node is not known",
                                      "set NODE_NAME from the pod's spec.nodeName, or set node"});
  }
  if (setup.settings.api_server.empty()) {
    throw InputError("[kubernetes]",
                     {"KUBERNETES_SERVICE_HOST is not set, so this does not seem to be a pod",
                      "set api_server, token_file and authority"});
  }
  const std::string file = BackendFolder() + "/libbenchwatch-kubernetes.so";
  void* module = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* start = module != nullptr ? dlsym(module, kStartKubernetesName) : nullptr;
  if (start == nullptr) {
    throw Error("[kubernetes]", {std::string("cannot load the module for Kubernetes: ") + dlerror(),
                                 "install the agent's package or bundle whole, or build the target "
                                 "benchwatch-kubernetes"});
  }
  KubernetesModule parts;
  reinterpret_cast<StartKubernetesFunction*>(start)(setup, parts);
  return parts;
}

}  // namespace benchwatch::agent
