#include "agent/kubernetes/settings.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "core/model/fleet/drain_rules.h"
#include "core/os/environment.h"

namespace benchwatch::agent {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kLongestNodeName = 253;

std::string ReadNodeName(const Settings& table) {
  std::string name = table.Text("node").value_or(EnvironmentVariable("NODE_NAME").value_or(""));
  if (name.size() <= kLongestNodeName && !name.starts_with('.') &&
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") == std::string::npos) {
    return name;
  }
  throw table.Mistake("node", {fmt::format("\"{}\" cannot be the name of a Node", Printable(name)),
                               "write it as `kubectl get nodes` does, here or in NODE_NAME"});
}

std::string ReadApiServer(const Settings& table) {
  if (std::optional<std::string> url = table.Text("api_server")) {
    while (url->ends_with('/')) url->pop_back();
    if (url->starts_with("https://") && url->find('@') == std::string::npos) return *url;
    throw table.Mistake("api_server", {"this is not a plain HTTPS address",
                                       "write it like \"https://10.96.0.1:443\""});
  }
  const std::string host = EnvironmentVariable("KUBERNETES_SERVICE_HOST").value_or("");
  if (host.empty()) return "";
  return fmt::format("https://{}:{}", host.find(':') == std::string::npos ? host : "[" + host + "]",
                     EnvironmentVariable("KUBERNETES_SERVICE_PORT").value_or("443"));
}

// Until the next read, a Node keeps its all-clear although the agent has lost the daemon, and its
// condition gets no heartbeat.
Duration ReadNodeInterval(const Settings& table) {
  const Duration interval = table.Time("interval", 100ms).value_or(1min);
  if (interval <= 5min) return interval;
  throw table.Mistake("interval",
                      {"the Node's condition would be out of date", "set it to 5m or less"});
}

// Feature discovery and the vendors' operators put a hundred labels on a Node, and keep changing
// some. Every heartbeat would carry them.
std::vector<std::string> DefaultLabelPatterns() {
  return {"*",
          "!feature.node.kubernetes.io/*",
          "!*beta.kubernetes.io/*",
          "!*nvidia.com/*",
          "!*amd.com/*",
          "!benchwatch/taint",
          "nvidia.com/gpu.product",
          "nvidia.com/gpu.clique",
          "amd.com/gpu.product-name"};
}

}  // namespace

KubernetesSettings ReadKubernetesSettings(const Settings& table) {
  table.AllowOnly({"node", "pod_resources", "labels", "ignore_pods", "ignore_resources", "taint",
                   "taint_limit", "interval", "api_server", "token_file", "authority"});
  const std::string account = "/var/run/secrets/kubernetes.io/serviceaccount/";
  return {
      .node = ReadNodeName(table),
      .api_server = ReadApiServer(table),
      .token_file = table.Text("token_file").value_or(account + "token"),
      .authority = table.Text("authority").value_or(account + "ca.crt"),
      .pod_resources =
          table.Text("pod_resources").value_or("/var/lib/kubelet/pod-resources/kubelet.sock"),
      .labels = table.Has("labels") ? table.List("labels") : DefaultLabelPatterns(),
      .ignored_pods = table.List("ignore_pods"),
      .ignored_resources = table.List("ignore_resources"),
      .taint = table.Switch("taint").value_or(false),
      .taint_limit_percent = table.Percent("taint_limit", 100).value_or(kDefaultDrainLimitPercent),
      .interval = ReadNodeInterval(table)};
}

std::string Describe(const KubernetesSettings& settings) {
  return fmt::format(
      "Kubernetes node: {}\nkubelet: {}\ntaints: {}\n",
      settings.node.empty() ? "from NODE_NAME, which is not set here" : settings.node,
      Printable(settings.pod_resources),
      settings.taint ? fmt::format("on at most {}% of the nodes", settings.taint_limit_percent)
                     : "off");
}

}  // namespace benchwatch::agent
