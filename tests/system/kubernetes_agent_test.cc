// The real agent on four simulated GPUs, with a stand-in for the kubelet and a real API server.

#include <fmt/core.h>

#include <filesystem>

#include "core/base/text.h"
#include "core/os/new_file.h"
#include "tests/stand_ins/kubelet.h"
#include "tests/support/helpers.h"
#include "tests/support/kubernetes_cluster.h"
#include "tests/support/programs.h"

namespace benchwatch::kubernetes_agent_test {
namespace {

namespace fs = std::filesystem;
using kubelet_wire::PluginDevice;
using kubelet_wire::PodWith;
using testing::UnorderedElementsAre;

constexpr const char* kModule = "lib/benchwatch/libbenchwatch-kubernetes.so";
constexpr const char* kQuickCpuJob =
    "kind = 'command'\nshell = 'true'\ndevices = ['cpu']\n"
    "warmups = 0\niterations = 1\n";

class AgentInPod : public testing::Test {
 protected:
  AgentInPod() {
    for (const char* folder : {"bin", "lib/benchwatch", "nvml"}) {
      fs::create_directories(root_.File(folder));
    }
    for (const char* program : {"benchwatch-agent", "benchwatch-worker"}) {
      fs::copy(Program(program), root_.File("bin"));
    }
    fs::create_symlink(Program("../") + kModule, root_.File(kModule));
    fs::copy(StandIn("simulated.so"), root_.File("lib/benchwatch"));
    fs::copy(StandIn("libscripted_nvml.so"), root_.File("nvml/libnvidia-ml.so.1"));
  }

  void TearDown() override {
    if (!HasFailure()) return;
    for (const auto& [node, agent] : agents_) fmt::print("The log of {}:\n{}", node, Log(node));
  }

  // Until a test writes the node's token, the agent sends the API server no request.
  void WriteConfig(const std::string& node, const std::string& job, const std::string& keys = "") {
    WriteFile(root_.File(node + ".toml"),
              fmt::format(
                  "[labels]\npool = 'from-config'\n"
                  "[sharing]\nmax_host_load = '100%'\nbudget = '100%'\n"
                  "[watch]\ncounters = false\n"
                  "[kubernetes]\npod_resources = '{}'\napi_server = '{}'\ntoken_file = '{}'\n"
                  "interval = '500ms'\n{}\n[[job]]\n{}",
                  root_.File("kubelet.sock"), api_server_, root_.File(node + ".token"), keys, job));
  }

  std::vector<std::string> Line(const std::string& node) {
    std::vector<std::string> line{"/usr/bin/env",
                                  "NODE_NAME=" + node,
                                  "no_proxy=*",
                                  "CUDA_VISIBLE_DEVICES=0,1,2,3",
                                  "ROCR_VISIBLE_DEVICES=",
                                  "LD_LIBRARY_PATH=" + root_.File("nvml"),
                                  "SCRIPTED_NVML=" + root_.File("nvml")};
    line.insert(line.end(), wrapper_.begin(), wrapper_.end());
    line.insert(line.end(), {root_.File("bin/benchwatch-agent"), "--state-dir", root_.File(node),
                             "--config", root_.File(node + ".toml"), "--server", daemon_.server()});
    return line;
  }

  void Start(const std::string& node = "n1") {
    agents_[node].emplace(Line(node), ChildProcess::Options{ChildProcess::Output::kToFile,
                                                            root_.File(node + ".log")});
  }
  void Stop(const std::string& node = "n1") {
    EXPECT_EQ(agents_.at(node)->Terminate(1min).value().exit_code, 0);
  }

  // A job on the second GPU that runs until the test lets it end.
  [[nodiscard]] std::string GatedJob() const {
    return fmt::format(
        "kind = 'command'\ndevices = [1]\nfolder = '{}'\nwarmups = 0\niterations = 1\n"
        "interval = '300ms'\ntimeout = '5m'\n"
        "shell = 'touch started; until test -e finish; do sleep 0.05; done'\n",
        root_.path());
  }
  [[nodiscard]] bool JobStarts() const {
    return Eventually([&] { return fs::remove(root_.File("started")); });
  }

  [[nodiscard]] std::string Log(const std::string& node) const {
    return ReadTextFile(root_.File(node + ".log"));
  }
  [[nodiscard]] bool StatusShows(const std::string& text) const {
    return Eventually([&] {
      return daemon_.Client({"status", "--json"}).output.find(text) != std::string::npos;
    });
  }
  [[nodiscard]] Json Result(std::size_t position) const {
    EXPECT_TRUE(Eventually([&] { return daemon_.Exported().size() > position; }));
    return daemon_.Exported().at(position);
  }
  [[nodiscard]] bool KubeletIsAsked(int times) const {
    const int goal = kubelet_->calls() + times;
    return Eventually([&] { return kubelet_->calls() >= goal; });
  }
  [[nodiscard]] Finished Health(const std::string& node, const std::string& flag) const {
    return Execute({Program("benchwatch"), "health", flag, "--agent-socket",
                    root_.File(node + "/agent.sock")});
  }

  TemporaryFolder root_;
  TestDaemon daemon_;
  std::optional<StandInKubelet> kubelet_{std::in_place, root_.File("kubelet.sock")};
  std::string api_server_ = "https://api.invalid";
  std::vector<std::string> wrapper_;
  std::map<std::string, std::optional<ChildProcess>> agents_;
};

TEST_F(AgentInPod, WaitsForAGpuThatAPodHasAndGivesWayToTheNextPod) {
  const std::string others =
      PodWith("other", PluginDevice("nvidia.com/gpu", "GPU-a") + PluginDevice("rdma/ib", "1") +
                           kubelet_wire::HugePages() + kubelet_wire::ExclusiveCpus());
  kubelet_->SetPods(others + PodWith("train", PluginDevice("nvidia.com/gpu.shared", "GPU-b::3")));
  WriteConfig("n1", GatedJob());
  Start();
  ASSERT_TRUE(StatusShows("pod ml/train has GPU-b"));
  EXPECT_FALSE(fs::exists(root_.File("started")));

  kubelet_->SetPods(others);
  kubelet_->Throttle();
  ASSERT_TRUE(JobStarts());
  ASSERT_TRUE(KubeletIsAsked(4));
  kubelet_->SetPods(PodWith("tune", kubelet_wire::ClaimedDevice("gpu.example.org", "left")));
  EXPECT_EQ(Result(0)["outcome"].AsText(), "disturbed");
  EXPECT_EQ(Result(0)["detail"].AsText(),
            "pod ml/tune has \"left\" of gpu.example.org, which may be any GPU");

  kubelet_->SetPods(PodWith("old", kubelet_wire::CdiDevice("nvidia.com/gpu=1")));
  ASSERT_TRUE(StatusShows("pod ml/old has GPU-b"));
  WriteFile(root_.File("finish"), "");
  kubelet_->SetPods("");
  EXPECT_EQ(Result(1)["outcome"].AsText(), "ok");
  EXPECT_EQ(Result(1)["host"].AsText(), "n1");
}

TEST_F(AgentInPod, MeasuresNothingWhileTheKubeletCannotBeAsked) {
  WriteConfig("n1", GatedJob());
  Start();
  ASSERT_TRUE(JobStarts());
  kubelet_.reset();
  EXPECT_THAT(Result(0)["detail"].AsText(), StartsWith("cannot ask the kubelet at "));
  ASSERT_TRUE(StatusShows("mount its folder, or set pod_resources"));
  EXPECT_FALSE(fs::exists(root_.File("started")));
  kubelet_.emplace(root_.File("kubelet.sock"));
  EXPECT_TRUE(JobStarts());
}

TEST_F(AgentInPod, LeavesTheCpusToAPodThatHasSomeToItself) {
  kubelet_->SetPods(PodWith("solver", kubelet_wire::ExclusiveCpus()));
  WriteConfig("n1", kQuickCpuJob);
  Start();
  EXPECT_TRUE(StatusShows("pod ml/solver has CPUs to itself"));
  EXPECT_TRUE(StatusShows("cannot read a service account's token"));
  EXPECT_THAT(daemon_.Exported(), IsEmpty());
}

TEST_F(AgentInPod, TellsItsWorkerFromAUserInAProcessNamespace) {
  wrapper_ = {"unshare", "--pid", "--kill-child", "--mount-proc"};
  const Finished probe = Execute({"/usr/bin/unshare", "--pid", "--fork", "--mount-proc", "true"});
  if (probe.status != 0) GTEST_SKIP() << "namespaces are refused: " << probe.output;
  WriteConfig("n1", "kind = 'sustained'\nseconds = 100\ndevices = [0]\ntimeout = '5m'\n");
  Start();
  ASSERT_TRUE(KubeletIsAsked(3));  // It is asked again only while the job runs.
  const std::string processes = root_.File("nvml/0000:00:00.0.processes");
  WriteFile(processes, "1");  // The worker's id outside is the agent's inside.
  ASSERT_TRUE(KubeletIsAsked(5));
  EXPECT_THAT(daemon_.Exported(), IsEmpty());
  WriteFile(processes, "1 1");
  EXPECT_EQ(Result(0)["detail"].AsText(), "another process has begun to use GPU-a");
}

TEST_F(AgentInPod, DoesNotStartWithoutItsModuleOrTheNodesName) {
  WriteConfig("", kQuickCpuJob);
  const Finished nameless = Execute(Line(""));
  EXPECT_EQ(nameless.status, 2);
  EXPECT_THAT(nameless.output, HasSubstr("set NODE_NAME"));

  WriteConfig("n1", kQuickCpuJob);
  fs::remove(root_.File(kModule));
  const Finished incomplete = Execute(Line("n1"));
  EXPECT_EQ(incomplete.status, 3);
  EXPECT_THAT(incomplete.output, AllOf(HasSubstr("cannot load the module for Kubernetes"),
                                       HasSubstr("libbenchwatch-kubernetes.so")));
}

// Each agent has a token of the chart's service account that is bound to a pod on its Node.
class AgentInCluster : public AgentInPod {
 protected:
  void SetUp() override {
    if (!RequireKubernetes()) return;
    cluster_.emplace();
    api_server_ = cluster_->url();
    // This keeps the job from running, since its real timings could open an incident.
    kubelet_->SetPods(PodWith("solver", kubelet_wire::ExclusiveCpus()));
  }

  void InstallChart(bool taint) const {
    const Finished helm = cluster_->Helm(
        {"upgrade", "--install", "benchwatch", TestFile("../packaging/helm/benchwatch"), "--set",
         fmt::format("daemon.enabled=false,agent.joinSecret=join,agent.config.kubernetes.taint={}",
                     taint)});
    ASSERT_EQ(helm.status, 0) << helm.output;
  }

  void AddNodes(const std::vector<std::string>& nodes) const {
    std::string manifest;
    for (const std::string& node : nodes) {
      manifest += fmt::format(R"(---
apiVersion: v1
kind: Node
metadata:
  name: {0}
  labels: {{example.org/rack: r3, pool: from-node, feature.node.kubernetes.io/cpu: x}}
spec: {{taints: [{{key: nvidia.com/gpu, effect: NoSchedule}}]}}
status: {{conditions: [{{type: Ready, status: "True"}}]}}
---
apiVersion: v1
kind: Pod
metadata: {{name: agent-{0}}}
spec: {{nodeName: {0}, serviceAccountName: benchwatch-agent, containers: [{{name: a, image: a}}]}}
)",
                              node);
    }
    cluster_->Apply(manifest);
    for (const std::string& node : nodes) RenewToken(node);
  }

  void RenewToken(const std::string& node) const {
    SetToken(node, cluster_->Token("default", "benchwatch-agent", "agent-" + node));
  }
  void SetToken(const std::string& node, const std::string& token) const {
    NewFile file(root_.File(node + ".token"));
    file.Write(token);
    file.Finish();
  }

  void StartWith(const std::string& keys, const std::string& node = "n1") {
    WriteConfig(node, kQuickCpuJob,
                fmt::format("authority = '{}'\n{}", cluster_->authority_file(), keys));
    Start(node);
  }

  void Kubectl(const std::vector<std::string>& arguments) const {
    const Finished finished = cluster_->Kubectl(arguments);
    ASSERT_EQ(finished.status, 0) << finished.output;
  }

  // The Node's conditions, then its taints, then its label and what a person has overruled.
  static std::string Summary(const Json& node) {
    std::map<std::string, Json> conditions;
    for (const Json& one : node["status"]["conditions"].Items())
      conditions[one["type"].AsText()] = one;
    std::vector<std::string> words{conditions["BenchwatchFault"]["status"].AsText(),
                                   conditions["BenchwatchFault"]["reason"].AsText()};
    EXPECT_EQ(conditions["Ready"]["status"].AsText(), "True");
    bool has_other_taint = false;
    for (const Json& taint : node["spec"]["taints"].Items()) {
      has_other_taint = has_other_taint || taint["key"].AsText() == "nvidia.com/gpu";
      if (taint["key"].AsText() != "benchwatch/fault") continue;
      words.push_back(taint["value"].AsText() + ":" + taint["effect"].AsText());
    }
    EXPECT_TRUE(has_other_taint);
    words.push_back(node["metadata"]["labels"]["benchwatch/taint"].AsText());
    words.push_back(node["metadata"]["annotations"]["benchwatch/untainted-for"].AsText());
    std::erase(words, "");
    return Join(words, " ");
  }

  [[nodiscard]] testing::AssertionResult Becomes(const std::string& summary,
                                                 const std::string& node = "n1") const {
    std::string last;
    const auto is_so = [&] {
      last = Summary(cluster_->Get("/api/v1/nodes/" + node));
      return last == summary;
    };
    return Eventually(is_so) ? testing::AssertionSuccess() : testing::AssertionFailure() << last;
  }

  // The reasons of the Events, once there are at least `count`.
  [[nodiscard]] std::vector<std::string> Events(std::size_t count,
                                                const std::string& selector = "") const {
    std::vector<std::string> reasons;
    EXPECT_TRUE(Eventually([&] {
      reasons.clear();
      const std::string path = "/api/v1/events?fieldSelector=source=benchwatch-agent" + selector;
      for (const Json& event : cluster_->Get(path)["items"].Items()) {
        reasons.push_back(event["reason"].AsText());
      }
      return reasons.size() >= count;
    }));
    return reasons;
  }

  // Opens an incident for which each node is at fault. Results an hour apart do not share one.
  void GiveWrongAnswers(const std::vector<std::string>& nodes) {
    std::string lines;
    for (const std::string& node : nodes) {
      lines += fmt::format(R"({{"benchmark": "b{0}", "host": "{1}", "device": "GPU-{0}", )"
                           R"("outcome": "wrong", "time": "2025-01-01T{0:02}:00:00Z"}})"
                           "\n",
                           ++wrong_answers_, node);
    }
    WriteFile(root_.File("results"), lines);
    ASSERT_EQ(daemon_.Client({"submit", root_.File("results")}).status, 0);
  }
  void Accept(const std::string& incident) const {
    ASSERT_EQ(daemon_.Client({"accept", incident, "--who", "admin"}).status, 0);
  }
  [[nodiscard]] bool IsSelectedBy(const std::string& label) const {
    return Eventually([&] {
      return daemon_.Client({"status", "--json", "--label", label}).output.find("\"n1\"") !=
             std::string::npos;
    });
  }

  std::optional<TestCluster> cluster_;
  int wrong_answers_ = 0;
};

TEST_F(AgentInCluster, TheConditionAndTheLabelsFollowThroughOutages) {
  InstallChart(false);
  AddNodes({"n1"});
  Kubectl({"label", "node", "n1", "benchwatch/taint=clear"});  // The agent may not remove it.
  StartWith("");
  ASSERT_TRUE(Becomes("False NoIncident clear"));
  Kubectl({"label", "node", "n1", "benchwatch/taint-"});
  EXPECT_TRUE(IsSelectedBy("pool=from-config"));
  EXPECT_TRUE(IsSelectedBy("example.org/rack=r3"));
  EXPECT_THAT(daemon_.Client({"status", "--json"}).output, Not(HasSubstr("feature.node")));

  SetToken("n1", "expired-secret");
  ASSERT_TRUE(StatusShows("the API server answers 401"));
  RenewToken("n1");
  Kubectl({"label", "node", "n1", "example.org/rack=r4", "--overwrite"});
  EXPECT_TRUE(IsSelectedBy("example.org/rack=r4"));
  EXPECT_THAT(Log("n1"), Not(HasSubstr("patch nodes")));

  GiveWrongAnswers({"n1"});
  ASSERT_TRUE(Becomes("True MachineFault"));
  EXPECT_EQ(Health("n1", "--alive").status, 0);
  EXPECT_THAT(Events(1), ElementsAre("BenchwatchFault"));
  EXPECT_THAT(cluster_->Kubectl({"describe", "node", "n1"}).output,
              testing::ContainsRegex("Warning +BenchwatchFault .*incident #1: n1"));
  Accept("1");
  ASSERT_TRUE(Becomes("False NoIncident"));

  daemon_.Kill();
  ASSERT_TRUE(Becomes("Unknown NoDaemon"));
  daemon_.Start();
  ASSERT_TRUE(Becomes("False NoIncident"));
  Stop();
  EXPECT_EQ(Summary(cluster_->Get("/api/v1/nodes/n1")), "Unknown AgentStopped");
  EXPECT_THAT(Events(2), UnorderedElementsAre("BenchwatchFault", "BenchwatchFaultCleared"));

  cluster_->Stop();
  kubelet_->SetPods("");
  Start();
  ASSERT_TRUE(StatusShows("cannot reach the API server"));
  EXPECT_TRUE(Eventually([&] { return daemon_.Exported().size() == 2; }));  // With the wrong one.
  EXPECT_TRUE(IsSelectedBy("example.org/rack=r4"));
  EXPECT_THAT(Log("n1"), Not(HasSubstr("expired-secret")));
}

TEST_F(AgentInCluster, TheTaintComesAndGoesAndAPersonHasTheLastWord) {
  InstallChart(false);
  AddNodes({"n1"});
  StartWith("taint = true");
  ASSERT_TRUE(StatusShows("let the agent's service account patch nodes"));
  InstallChart(true);
  ASSERT_TRUE(Becomes("False NoIncident clear"));

  GiveWrongAnswers({"n1"});
  ASSERT_TRUE(Becomes("True MachineFault incident-1:NoSchedule set"));
  Accept("1");
  ASSERT_TRUE(Becomes("False NoIncident clear"));
  EXPECT_THAT(Events(4), UnorderedElementsAre("BenchwatchFault", "BenchwatchTainted",
                                              "BenchwatchFaultCleared", "BenchwatchUntainted"));

  // The person removes it while the pod is gone, and the next pod has a new disk.
  GiveWrongAnswers({"n1"});
  ASSERT_TRUE(Becomes("True MachineFault incident-2:NoSchedule set"));
  Stop();
  ASSERT_TRUE(Becomes("True MachineFault incident-2:NoSchedule set"));
  Kubectl({"taint", "node", "n1", "benchwatch/fault-"});
  fs::remove_all(root_.File("n1"));
  Start();
  ASSERT_TRUE(Becomes("True MachineFault clear 2"));
  GiveWrongAnswers({"n1"});
  ASSERT_TRUE(Becomes("True MachineFault incident-3:NoSchedule set 2"));

  Kubectl({"taint", "node", "n1", "benchwatch/fault=fans:NoSchedule", "--overwrite"});
  Accept("2");
  Accept("3");
  ASSERT_TRUE(Becomes("False NoIncident fans:NoSchedule clear"));
  Kubectl({"taint", "node", "n1", "benchwatch/fault-"});

  ASSERT_EQ(daemon_.Client({"maintenance", "n1", "--for", "1h", "--why", "fans"}).status, 0);
  GiveWrongAnswers({"n1"});
  ASSERT_TRUE(Becomes("True MutedMachineFault clear"));
  const Json windows = daemon_.Client({"maintenance", "--list", "--json"}).json();
  ASSERT_EQ(daemon_.Client({"maintenance", "--end", windows.Items().at(0)["id"].AsText()}).status,
            0);
  ASSERT_TRUE(Becomes("True MachineFault incident-4:NoSchedule set"));

  Stop();
  StartWith("taint = false");
  ASSERT_TRUE(Becomes("True MachineFault"));

  // The label of a Node without the taint goes too, and the person's decision stays.
  Stop();
  StartWith("taint = true");
  ASSERT_TRUE(Becomes("True MachineFault incident-4:NoSchedule set"));
  Stop();
  Kubectl({"taint", "node", "n1", "benchwatch/fault-"});
  StartWith("taint = false");
  ASSERT_TRUE(Becomes("True MachineFault"));
  Stop();
  StartWith("taint = true");
  EXPECT_TRUE(Becomes("True MachineFault clear 4"));
}

TEST_F(AgentInCluster, NodesThatFailTogetherStayWithinTheLimit) {
  const std::vector<std::string> nodes{"n1", "n2", "n3", "n4", "n5", "n6"};
  InstallChart(true);
  AddNodes(nodes);
  AddNodes({"no-agent"});  // If it counted, the limit would be three.
  for (const std::string& node : nodes) StartWith("taint = true\ntaint_limit = '30%'", node);
  for (const std::string& node : nodes) ASSERT_TRUE(Becomes("False NoIncident clear", node));

  GiveWrongAnswers(nodes);
  std::vector<std::string> tainted;
  const auto settles_with_waiting = [&](int waiting) {
    return Eventually([&] {
      tainted.clear();
      for (const Json& node : cluster_->Get("/api/v1/nodes")["items"].Items()) {
        const std::string incident =
            node["metadata"]["annotations"]["benchwatch/tainted-for"].AsText();
        if (!incident.empty()) tainted.push_back(incident);
      }
      const auto refused = std::ranges::count_if(
          daemon_.Client({"status", "--json"}).json()["hosts"].Items(), [](const Json& host) {
            return host.Dump().find("may taint only 2 of 6 nodes") != std::string::npos;
          });
      return tainted.size() >= 2 && refused == waiting;
    });
  };
  ASSERT_TRUE(settles_with_waiting(4));
  EXPECT_THAT(Events(2, ",reason=BenchwatchTainted"), SizeIs(2));

  Accept(tainted.at(0));
  ASSERT_TRUE(settles_with_waiting(3));
  EXPECT_THAT(tainted, SizeIs(2));
  EXPECT_THAT(Events(3, ",reason=BenchwatchTainted"), SizeIs(3));
}

}  // namespace
}  // namespace benchwatch::kubernetes_agent_test
