#include "agent/kubernetes/module/kubelet.h"
#include "agent/kubernetes/module/node_reporter.h"

namespace benchwatch::agent {

extern "C" StartKubernetesFunction BenchwatchKubernetes1;

void BenchwatchKubernetes1(const KubernetesModule::Setup& setup, KubernetesModule& parts) {
  parts.pods = kubernetes::ConnectToKubelet(setup.settings);
  parts.node = kubernetes::StartNodeReporter(setup);
}

}  // namespace benchwatch::agent
