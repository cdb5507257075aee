// The chart on a real API server. Starting one takes seconds, so each test checks a whole topic.

#include <fmt/core.h>

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/base/text.h"
#include "tests/chart/chart.h"
#include "tests/support/kubernetes_cluster.h"

namespace benchwatch::cluster_test {
namespace {

using testing::UnorderedElementsAre;

constexpr const char* kTainting = "agent: {config: {kubernetes: {taint: true}}}\n";

class ChartOnCluster : public testing::Test {
 protected:
  void SetUp() override {
    if (RequireKubernetes()) cluster_.emplace();
  }

  // Installs or upgrades the release in the namespace "lab". Returns what helm printed.
  std::string Install(const std::string& values, const std::string& release = "benchwatch") {
    WriteFile(folder_.File("values.yaml"), values);
    const Finished helm =
        cluster_->Helm({"upgrade", "--install", release, ChartFolder(), "--namespace=lab",
                        "--create-namespace", "--reset-values", "-f", folder_.File("values.yaml")});
    EXPECT_EQ(helm.status, 0) << helm.output;
    EXPECT_THAT(helm.output, Not(HasSubstr("Warning:")));
    return helm.output;
  }

  // The objects of any release that run or store something, or that lie outside its namespace.
  [[nodiscard]] std::vector<std::string> Installed() const {
    const std::string kinds =
        "daemonsets,deployments,services,pvc,pdb,clusterroles,roles,validatingadmissionpolicies";
    return Split(cluster_
                     ->Kubectl({"get", kinds, "--all-namespaces", "--ignore-not-found",
                                "--selector=app.kubernetes.io/name=benchwatch",
                                R"(--output=jsonpath={range .items[*]}{.kind}{"\n"}{end})"})
                     .output,
                 "\n");
  }

  // Each thing that an account of "lab" may do in a namespace, as "verb group/resource".
  [[nodiscard]] std::set<std::string> AllRights(const std::string& account,
                                                const std::string& name_space) const {
    WriteFile(folder_.File("review"),
              fmt::format(R"({{"spec": {{"namespace": "{}"}}}})", name_space));
    const Json status =
        cluster_
            ->Kubectl({"create", "--raw=/apis/authorization.k8s.io/v1/selfsubjectrulesreviews",
                       "--as=system:serviceaccount:lab:" + account, "-f", folder_.File("review")})
            .json()["status"];
    std::set<std::string> rights;
    for (const Json& rule : status["resourceRules"].Items()) {
      for (const std::string& verb : rule["verbs"].AsTexts()) {
        for (const std::string& resource : rule["resources"].AsTexts()) {
          rights.insert(
              fmt::format("{} {}/{}", verb, Join(rule["apiGroups"].AsTexts(), ","), resource));
        }
      }
    }
    return rights;
  }

  // The same, without what every account may do.
  [[nodiscard]] std::set<std::string> Rights(const std::string& account,
                                             const std::string& name_space) const {
    std::set<std::string> rights = AllRights(account, name_space);
    for (const std::string& common : AllRights("nobody", name_space)) rights.erase(common);
    return rights;
  }

  // Makes the Nodes n1 and n2, and returns the token of an agent's pod on n1.
  [[nodiscard]] std::string TokenOfAgentOnN1() const {
    cluster_->Apply(R"(
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata: {name: n1, labels: {pool: serving}}
    spec: {taints: [{key: repair, effect: NoSchedule}]}
    status: {capacity: {cpu: "8"}, conditions: [{type: Ready, status: "True"}]}
  - {apiVersion: v1, kind: Node, metadata: {name: n2}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: agent, namespace: lab}
    spec: {nodeName: n1, serviceAccountName: benchwatch-agent, containers: [{name: a, image: a}]})");
    return cluster_->Token("lab", "benchwatch-agent", "agent");
  }

  // One request with `token_`. Gives "allowed", or else the API server's answer. kubectl would also
  // read the object, which takes another right.
  [[nodiscard]] std::string Call(const std::string& method, const std::string& path,
                                 const std::string& body = "{}") const {
    const std::string type = method == "PATCH" ? "strategic-merge-patch+json" : "json";
    const Finished curl = Execute(
        {"/usr/bin/env", "curl", "--silent", "--fail-with-body", "--noproxy", "*", "--cacert",
         cluster_->authority_file(), "--oauth2-bearer", token_, "--request", method, "--header",
         "Content-Type: application/" + type, "--data", body, cluster_->url() + "/api/v1/" + path});
    return curl.status == 0 ? "allowed" : curl.output;
  }

  [[nodiscard]] std::string SetCondition(const std::string& node, const std::string& type) const {
    return Call("PATCH", "nodes/" + node + "/status",
                R"({"status": {"conditions": [{"status": "False", "type": ")" + type + R"("}]}})");
  }

  [[nodiscard]] std::string PostEvent(const std::string& node) const {
    return Call(
        "POST", "namespaces/default/events",
        R"({"metadata": {"generateName": "e"}, "involvedObject": {"kind": "Node", "name": ")" +
            node + R"("}})");
  }

  // Tries the pod of a component in a namespace that enforces a level of Pod Security.
  [[nodiscard]] Finished TryPod(const RenderedChart& chart, const std::string& component,
                                const std::string& level) const {
    Json spec = chart.Pod(component)["spec"];
    spec.Set("serviceAccountName", "default");
    WriteFile(folder_.File("pod.json"), Json::Object({{"apiVersion", "v1"},
                                                      {"kind", "Pod"},
                                                      {"metadata", Json::Object({{"name", "p"}})},
                                                      {"spec", spec}})
                                            .Dump());
    return cluster_->Kubectl({"create", "--dry-run=server", "--validate=false", "--namespace",
                              level, "-f", folder_.File("pod.json")});
  }

  TemporaryFolder folder_;
  std::optional<TestCluster> cluster_;
  std::string token_;
};

TEST_F(ChartOnCluster, GoesFromModeToModeAndLeavesOnlyItsVolume) {
  // The name is as long as helm allows, and could not be that of a Service.
  const std::string release = "1." + std::string(51, 'a');
  EXPECT_THAT(Install("", release), HasSubstr("bw invite -"));
  EXPECT_THAT(Installed(),
              UnorderedElementsAre("DaemonSet", "Deployment", "Service", "PersistentVolumeClaim",
                                   "ClusterRole", "Role", "ValidatingAdmissionPolicy"));

  EXPECT_THAT(Install("daemon: {moveTo: postgres, postgres: {connection: host=db}}", release),
              HasSubstr("a Job moves its store"));

  // This stands in for the Prometheus Operator's definition, and takes any content.
  cluster_->Apply(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: servicemonitors.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: ServiceMonitor, plural: servicemonitors}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}})");
  ASSERT_TRUE(Eventually([&] {
    return cluster_->Kubectl({"get", "servicemonitors"}).status == 0;
  }));
  EXPECT_THAT(Install(std::string(kOnPostgres) + "serviceMonitor: {enabled: true}", release),
              HasSubstr("bw token create prometheus"));
  EXPECT_THAT(Installed(),
              UnorderedElementsAre("DaemonSet", "Deployment", "Service", "Service",
                                   "PersistentVolumeClaim", "PodDisruptionBudget", "ClusterRole",
                                   "Role", "ValidatingAdmissionPolicy"));

  Install("agent: {enabled: false}", release);
  EXPECT_THAT(Installed(), UnorderedElementsAre("Deployment", "Service", "PersistentVolumeClaim"));

  Install(
      "daemon: {enabled: false}\nagent: {gpus: amd, privileged: true, hostNetwork: true, "
      "hostPID: true, kernelLogFile: /var/log/kern.log, amd: {deviceGroups: [109]}}",
      release);
  EXPECT_THAT(Installed(), UnorderedElementsAre("DaemonSet", "PersistentVolumeClaim", "ClusterRole",
                                                "Role", "ValidatingAdmissionPolicy"));

  EXPECT_EQ(cluster_->Helm({"uninstall", release, "--namespace=lab"}).status, 0);
  EXPECT_THAT(Installed(), ElementsAre("PersistentVolumeClaim"));
}

TEST_F(ChartOnCluster, AnAgentMayDoWhatItNeedsAndNoMore) {
  Install("");
  EXPECT_THAT(Rights("benchwatch-agent", "lab"), ElementsAre("get /nodes", "patch /nodes/status"));
  EXPECT_THAT(Rights("benchwatch-agent", "default"),
              ElementsAre("create /events", "get /nodes", "patch /nodes/status"));
  EXPECT_THAT(Rights("benchwatch-daemon", "lab"), IsEmpty());

  token_ = TokenOfAgentOnN1();
  // A new policy takes a moment to come into force.
  ASSERT_TRUE(Eventually([&] { return PostEvent("n2").find("it runs on") != std::string::npos; }));
  EXPECT_EQ(Call("GET", "nodes/n1"), "allowed");
  EXPECT_EQ(PostEvent("n1"), "allowed");
  EXPECT_EQ(SetCondition("n1", "BenchwatchFault"), "allowed");
  EXPECT_THAT(SetCondition("n2", "BenchwatchFault"), HasSubstr("the Node that it runs on"));
  EXPECT_THAT(SetCondition("n1", "Ready"), HasSubstr("only the condition BenchwatchFault"));
  EXPECT_THAT(Call("PATCH", "nodes/n1/status", R"({"status": {"capacity": {"cpu": "1"}}})"),
              HasSubstr("this part of a Node's status"));
  EXPECT_THAT(Call("PATCH", "nodes/n1/status", R"({"metadata": {"labels": {"pool": null}}})"),
              HasSubstr("only labels that begin with benchwatch/"));
  EXPECT_THAT(Call("PATCH", "nodes/n1"), HasSubstr("cannot patch"));
  EXPECT_THAT(Call("DELETE", "nodes/n1"), HasSubstr("cannot delete"));
  for (const char* path : {"nodes", "pods", "namespaces/lab/secrets"}) {
    EXPECT_THAT(Call("GET", path), HasSubstr("cannot list"));
  }

  Install(kTainting);
  EXPECT_THAT(Rights("benchwatch-agent", "lab"),
              ElementsAre("get /nodes", "list /nodes", "patch /nodes", "patch /nodes/status"));
  // The list of taints is replaced as a whole. The API server itself has added one to it.
  const std::string taints = cluster_->Get("/api/v1/nodes/n1")["spec"]["taints"].Dump();
  const auto add_taint = [&](const std::string& key, const std::string& effect) {
    return Call("PATCH", "nodes/n1",
                fmt::format(R"({{"spec": {{"taints": [{{"key": "{}", "effect": "{}"}}, {}}}}})",
                            key, effect, taints.substr(1)));
  };
  EXPECT_EQ(add_taint("benchwatch/fault", "NoSchedule"), "allowed");
  EXPECT_EQ(Call("PATCH", "nodes/n1", R"({"spec": {"taints": )" + taints + "}}"), "allowed");
  EXPECT_EQ(Call("PATCH", "nodes/n1", R"({"metadata": {"labels": {"benchwatch/taint": "set"},
                                          "annotations": {"benchwatch/tainted-for": "1"}}})"),
            "allowed");
  EXPECT_THAT(add_taint("benchwatch/fault", "NoExecute"), HasSubstr("only the taint"));
  EXPECT_THAT(add_taint("other", "NoSchedule"), HasSubstr("only the taint"));
  EXPECT_THAT(Call("PATCH", "nodes/n1", R"({"spec": {"taints": []}})"),
              HasSubstr("only the taint"));
  EXPECT_THAT(Call("PATCH", "nodes/n1", R"({"spec": {"unschedulable": true}})"),
              HasSubstr("this part of a Node's spec"));
  EXPECT_THAT(Call("PATCH", "nodes/n1", R"({"metadata": {"finalizers": ["a.b/c"]}})"),
              HasSubstr("this part of a Node's metadata"));
  EXPECT_THAT(Call("PATCH", "nodes/n1", R"({"metadata": {"annotations": {"a": "b"}}})"),
              HasSubstr("only annotations that begin"));
  EXPECT_THAT(Call("PATCH", "nodes/n2"), HasSubstr("the Node that it runs on"));

  token_ = cluster_->Token("lab", "benchwatch-agent");
  EXPECT_THAT(SetCondition("n1", "BenchwatchFault"), HasSubstr("the Node that it runs on"));
}

TEST_F(ChartOnCluster, TheDaemonIsRestrictedAndOnlyItsHostPathsKeepTheAgentFromBaseline) {
  std::string setup =
      "apiVersion: node.k8s.io/v1\nkind: RuntimeClass\n"
      "metadata: {name: nvidia}\nhandler: nvidia\n";
  for (const char* level : {"restricted", "baseline", "privileged"}) {
    setup += fmt::format(R"(---
apiVersion: v1
kind: Namespace
metadata: {{name: {0}, labels: {{pod-security.kubernetes.io/enforce: {0}}}}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{name: default, namespace: {0}}}
)",
                         level);
  }
  cluster_->Apply(setup);

  const RenderedChart on_volume("");
  const RenderedChart on_postgres(
      "daemon: {secrets: [a.b], postgres: {connectionSecret: {name: db}}}");
  for (const Finished& tried :
       {TryPod(on_volume, "daemon", "restricted"), TryPod(on_postgres, "daemon", "restricted"),
        TryPod(on_volume, "agent", "privileged")}) {
    EXPECT_EQ(tried.status, 0) << tried.output;
  }
  EXPECT_THAT(TryPod(on_volume, "agent", "baseline").output,
              testing::EndsWith(R"(:latest": hostPath volumes (volumes "pod-resources", "state"))"
                                "\n"));
}

}  // namespace
}  // namespace benchwatch::cluster_test
