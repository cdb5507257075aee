// The labels that the agent takes from its Node, and the condition and the taint that it gives it.

#include <fmt/core.h>

#include "agent/config.h"
#include "agent/kubernetes/module/node_condition.h"
#include "agent/kubernetes/module/node_labels.h"
#include "agent/kubernetes/module/taint_rules.h"
#include "core/config/config_file.h"
#include "jobs/kinds.h"
#include "tests/support/helpers.h"

namespace benchwatch::agent::kubernetes::node_rules_test {
namespace {

using testing::Key;

constexpr const char* kOurTaint =
    R"({"key":"benchwatch/fault","value":"incident-12","effect":"NoSchedule"})";
constexpr const char* kOtherTaint =
    R"({"key":"repair","effect":"NoExecute","timeAdded":"2026-03-01T00:00:00Z"})";

AgentConfig Read(const std::string& toml) {
  return ReadAgentConfig(ParseConfig(toml, "agent.toml"), jobs::BuiltInKinds());
}

HostProblem Fault(std::int64_t incident, bool muted = false) {
  return {incident, "n1: gemm gave a wrong answer", true, muted};
}

NodeState Verdict(std::vector<HostProblem> problems, const std::string& link_problem = "") {
  return {.link_problem = link_problem, .has_verdict = true, .problems = std::move(problems)};
}

Json NodeWith(const std::string& taints, const std::string& tainted_for = "",
              const std::string& untainted_for = "") {
  return Json::Parse(fmt::format(R"({{"spec": {{"taints": [{}]}},
      "metadata": {{"resourceVersion": "7", "annotations":
        {{"benchwatch/tainted-for": "{}", "benchwatch/untainted-for": "{}"}}}}}})",
                                 taints, tainted_for, untainted_for),
                     "node");
}

TEST(KubernetesConfig, NamesTheHostAfterTheNodeUnlessItHasAName) {
  EXPECT_FALSE(Read("").kubernetes);
  EXPECT_FALSE(Read("[kubernetes]").kubernetes.value().taint);
  EXPECT_EQ(Read("[kubernetes]\nnode = 'gpu-1.example.org'").host, "gpu-1.example.org");
  EXPECT_EQ(Read("host = 'rig'\n[kubernetes]\nnode = 'gpu-1'").host, "rig");
}

TEST(KubernetesConfig, RefusesWhatCouldMisdirectARequestOrItsToken) {
  for (const char* line : {"node = '../secrets'", "node = 'a?b'", "node = '..'",
                           "api_server = 'http://api.invalid'", "taint_limit = '150%'"}) {
    EXPECT_THAT(ErrorOf([&] { Read(std::string("[kubernetes]\n") + line); }),
                StartsWith("agent.toml:2: "))
        << line;
  }
}

TEST(KubernetesConfig, RefusesAnIntervalThatWouldLeaveTheConditionOutOfDate) {
  EXPECT_EQ(Read("[kubernetes]\ninterval = '5m'").kubernetes.value().interval, 5min);
  EXPECT_THAT(ErrorOf([] { Read("[kubernetes]\ninterval = '1h'"); }),
              AllOf(StartsWith("agent.toml:2: "), HasSubstr("5m or less")));
}

TEST(NodeLabels, ByDefaultLeaveOutThoseOfFeatureDiscovery) {
  const TextMap all{{"rack", "r3"},
                    {"topology.kubernetes.io/zone", "a"},
                    {"beta.kubernetes.io/os", "linux"},
                    {"benchwatch/taint", "clear"},
                    {"feature.node.kubernetes.io/cpu-cpuid.AVX", "true"},
                    {"nvidia.com/gfd.timestamp", "1772323200"},
                    {"nvidia.com/gpu.product", "H100"}};
  EXPECT_THAT(
      ChooseLabels(all, Read("[kubernetes]").kubernetes.value().labels).labels,
      ElementsAre(Key("nvidia.com/gpu.product"), Key("rack"), Key("topology.kubernetes.io/zone")));
  EXPECT_THAT(ChooseLabels(all, {"nvidia.com/*", "!*timestamp"}).labels,
              ElementsAre(Key("nvidia.com/gpu.product")));
  EXPECT_THAT(ChooseLabels(all, Read("[kubernetes]\nlabels = []").kubernetes.value().labels).labels,
              IsEmpty());
}

TEST(NodeLabels, OfTooManyKeepTheSitesOwnAndSaySo) {
  TextMap all{{"zone", "a"}};
  for (int i = 0; i < 100; ++i) all[fmt::format("example.org/l{}", i)] = "x";
  const ChosenLabels chosen = ChooseLabels(all, {"*"});
  EXPECT_THAT(chosen.labels, AllOf(SizeIs(kMostNodeLabels), testing::Contains(Key("zone"))));
  EXPECT_THAT(chosen.problem, HasSubstr("64 of the Node's 101"));
}

TEST(NodeLabels, AreNoneIfTheirFileIsMissingOrDamaged) {
  const TemporaryFolder folder;
  EXPECT_THAT(LoadLabels(folder.File("labels")), IsEmpty());
  WriteFile(folder.File("labels"), R"({"rack": )");
  EXPECT_THAT(LoadLabels(folder.File("labels")), IsEmpty());
}

TEST(NodeCondition, IsTrueOnlyForTheMachinesOwnFaults) {
  EXPECT_EQ(ConditionFor(Verdict({}), {}).status, "False");
  EXPECT_EQ(ConditionFor(Verdict({{3, "a new driver is slower"}}), {}).reason, "CauseElsewhere");
  EXPECT_EQ(
      ConditionFor(Verdict({Fault(15), {3, "a new driver is slower"}, Fault(12)}), {}),
      (Condition{"True", "MachineFault", "incidents #12, #15: n1: gemm gave a wrong answer"}));
  EXPECT_EQ(ConditionFor(Verdict({Fault(12, true)}), {}).reason, "MutedMachineFault");
}

TEST(NodeCondition, GivesNoAllClearWithoutTheDaemonButKeepsAFault) {
  const Condition clear = ConditionFor(Verdict({}), {});
  const Condition faulty = ConditionFor(Verdict({Fault(12)}), {});
  for (const char* problem : {"refused", kAgentStopped}) {
    EXPECT_EQ(ConditionFor(Verdict({}, problem), clear).status, "Unknown");
    EXPECT_EQ(ConditionFor(Verdict({Fault(12)}, problem), faulty), faulty);
  }
  EXPECT_EQ(ConditionFor({}, clear).status, "Unknown");
  EXPECT_EQ(ConditionFor({}, faulty), faulty);
}

TEST(NodeCondition, IsWrittenAtAChangeAndEveryFiveMinutes) {
  const Condition clear = ConditionFor(Verdict({}), {});
  const Json node = ConditionPatch(NodeWith(""), clear, kStart).value();
  EXPECT_EQ(ReadCondition(node), clear);
  EXPECT_FALSE(ConditionPatch(node, clear, kStart + 4min));
  const Json renewed = ConditionPatch(node, clear, kStart + 5min).value()["status"]["conditions"];
  EXPECT_EQ(renewed.Items().at(0)["lastHeartbeatTime"].AsText(), "2026-03-01T00:05:00Z");
  EXPECT_EQ(renewed.Items().at(0)["lastTransitionTime"].type(), Json::Type::kNull);
  EXPECT_TRUE(ConditionPatch(node, ConditionFor({}, clear), kStart + 1s));
}

TEST(NodeCondition, CausesAnEventOnlyWhenTheFaultsChange) {
  const auto reason = [](const NodeState& before, const NodeState& after) {
    return EventForChange(ConditionFor(before, {}), ConditionFor(after, {}))
        .value_or(NodeEvent())
        .reason;
  };
  EXPECT_EQ(reason({}, Verdict({})), "");
  EXPECT_EQ(reason(Verdict({}), Verdict({}, "refused")), "");
  EXPECT_EQ(reason(Verdict({}), Verdict({Fault(12)})), "BenchwatchFault");
  EXPECT_EQ(reason(Verdict({Fault(12)}), Verdict({{12, "another title", true}})), "");
  EXPECT_EQ(reason(Verdict({Fault(12)}), Verdict({Fault(12), Fault(15)})), "BenchwatchFault");
  EXPECT_EQ(reason(Verdict({Fault(12)}), Verdict({})), "BenchwatchFaultCleared");
}

TEST(TaintRules, TaintOnlyForTheMachinesOwnUnmutedFault) {
  EXPECT_FALSE(PlanTaint(Verdict({{3, "a new driver is slower"}}), NodeWith("")).taint);
  EXPECT_FALSE(PlanTaint(Verdict({Fault(12, true)}), NodeWith("")).taint);
  const TaintMarks marks = PlanTaint(Verdict({Fault(15), Fault(12)}), NodeWith(kOtherTaint));
  EXPECT_EQ(marks.taint, 12);
  EXPECT_THAT(marks.history.drained, ElementsAre(12, 15));
  EXPECT_EQ(marks.label, "set");
}

TEST(TaintRules, UntaintOnlyOnTheDaemonsWord) {
  const Json node = NodeWith(kOurTaint, "12");
  EXPECT_EQ(PlanTaint(Verdict({Fault(12, true)}), node).taint, 12);
  EXPECT_EQ(PlanTaint(Verdict({Fault(12, true)}), NodeWith(kOurTaint)).taint, 12);
  EXPECT_EQ(PlanTaint(Verdict({}, "refused"), node).taint, 12);
  EXPECT_EQ(PlanTaint({}, node).taint, 12);
  EXPECT_EQ(PlanTaint(Verdict({}), node), TaintMarks{.label = "clear"});
}

TEST(TaintRules, ATaintThatAPersonRemovedStaysOffForThoseIncidents) {
  const TaintMarks overruled = PlanTaint(Verdict({Fault(12)}), NodeWith("", "12"));
  EXPECT_FALSE(overruled.taint);
  EXPECT_THAT(overruled.history.resumed, ElementsAre(12));
  EXPECT_THAT(PlanTaint({}, NodeWith("", "12")).history.drained, ElementsAre(12));

  const Json node = NodeWith("", "", "12");
  EXPECT_FALSE(PlanTaint(Verdict({Fault(12)}), node).taint);
  EXPECT_EQ(PlanTaint(Verdict({Fault(12), Fault(15)}), node).taint, 15);
  EXPECT_THAT(PlanTaint(Verdict({}), node).history.resumed, IsEmpty());
}

TEST(TaintRules, TurningThemOffKeepsOnlyAPersonsDecisions) {
  const TaintMarks marks = PlanWithTaintingOff(NodeWith(kOurTaint, "12", "9"));
  EXPECT_FALSE(marks.taint);
  EXPECT_THAT(marks.history.drained, IsEmpty());
  EXPECT_THAT(marks.history.resumed, ElementsAre(9));
  EXPECT_THAT(PlanWithTaintingOff(NodeWith("", "12")).history.drained, ElementsAre(12));
}

TEST(TaintRules, APersonsTaintWithOurKeyIsLeftAlone) {
  const Json node = NodeWith(R"({"key":"benchwatch/fault","value":"fans","effect":"NoSchedule"})");
  for (const NodeState& verdict : {Verdict({}), Verdict({Fault(12)})}) {
    const TaintMarks marks = PlanTaint(verdict, node);
    EXPECT_EQ(marks, TaintMarks{.label = "clear"});
    EXPECT_EQ(TaintPatch(node, marks)["spec"].type(), Json::Type::kNull);
  }
}

TEST(TaintRules, APatchKeepsOtherTaintsAndHoldsTheResourceVersion) {
  const std::string both = fmt::format("{},{}", kOtherTaint, kOurTaint);
  const Json added = TaintPatch(NodeWith(kOtherTaint), {.taint = 12});
  EXPECT_EQ(added["spec"]["taints"].Dump(), "[" + both + "]");
  EXPECT_EQ(added["metadata"]["resourceVersion"].AsText(), "7");
  EXPECT_EQ(TaintPatch(NodeWith(both), {})["spec"]["taints"].Dump(),
            fmt::format("[{}]", kOtherTaint));
}

}  // namespace
}  // namespace benchwatch::agent::kubernetes::node_rules_test
