// What the chart makes of its values, without a cluster.

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/config/config_file.h"
#include "tests/chart/chart.h"
#include "tests/support/kubernetes_cluster.h"

namespace benchwatch::templates_test {
namespace {

class ChartTemplates : public testing::Test {
 protected:
  void SetUp() override { (void)RequirePrograms({"helm", "kubectl"}); }

  [[nodiscard]] std::string Saved(const std::string& config) const {
    WriteFile(folder_.File("config.toml"), config);
    return folder_.File("config.toml");
  }

  // What the program says that the config means.
  [[nodiscard]] std::string Meaning(const std::string& program, const std::string& config) const {
    const Finished check = Execute({Program(program), "--config", Saved(config), "--check-config"});
    EXPECT_EQ(check.status, 0) << check.output << config;
    return check.output;
  }

  TemporaryFolder folder_;
};

// The member of a list that has this name, or null.
Json Named(const Json& list, const std::string& name) {
  for (const Json& item : list.Items()) {
    if (item["name"].AsText() == name) return item;
  }
  return {};
}

TEST_F(ChartTemplates, TheProgramsAcceptTheConfigsOfEachMode) {
  const RenderedChart on_volume("");
  EXPECT_THAT(Meaning("benchwatchd", on_volume.Config("daemon")),
              HasSubstr("benchwatch.lab.svc:7411"));
  EXPECT_THAT(Meaning("benchwatch-agent", on_volume.Config("agent")),
              AllOf(HasSubstr("benchwatch.lab.svc:7411"), HasSubstr("taints: off")));

  const RenderedChart on_postgres(kOnPostgres);
  EXPECT_THAT(Meaning("benchwatchd", on_postgres.Config("daemon")), HasSubstr("PostgreSQL"));
  EXPECT_THAT(Meaning("benchwatch-agent", on_postgres.Config("agent")),
              HasSubstr("benchwatch-replicas.lab.svc.cluster.local:7411"));

  const RenderedChart elsewhere(R"(
daemon: {enabled: false}
agent:
  kernelLogFile: /var/log/kern.log
  config: {server: ['a:7411', 'b:7411'], kubernetes: {taint: true, taint_limit: 5%}})");
  EXPECT_THAT(Meaning("benchwatch-agent", elsewhere.Config("agent")),
              AllOf(HasSubstr("a:7411,b:7411"), HasSubstr("at most 5% of the nodes"),
                    HasSubstr("/node/log/kern.log")));
}

TEST_F(ChartTemplates, JobsRulesAndChannelsReachThePrograms) {
  const RenderedChart chart(R"(
agent:
  config:
    job: [{kind: gemm, name: big, geometry: 4096, iterations: 20, interval: 6h}]
daemon:
  config:
    limits: {series_per_host: 2000000}
    rule: [{labels: {topology.kubernetes.io/zone: a, pool: serving}, severity: critical}]
    notify: [{kind: webhook, name: ops, url: 'http://127.0.0.1:9/hook?a=1&b=2'}])");
  EXPECT_THAT(chart.Config("agent"), HasSubstr("iterations = 20\n"));
  EXPECT_THAT(Meaning("benchwatch-agent", chart.Config("agent")), HasSubstr("big"));
  EXPECT_THAT(chart.Config("daemon"), HasSubstr("series_per_host = 2000000\n"));
  EXPECT_THAT(Meaning("benchwatchd", chart.Config("daemon")), HasSubstr("ops"));
}

TEST_F(ChartTemplates, TextStaysText) {
  const std::string text =
      "a\"\n[listen]\n---\n{{ .Release.Name }} \\n '''\t$(HOME) #<é>, %s \x7f😀";
  const RenderedChart chart(R"(
agent:
  config:
    job:
      - kind: command
        name: "007"
        command: [echo, "a\"\n[listen]\n---\n{{ .Release.Name }} \\n '''\t$(HOME) #<é>, %s \x7f😀"]
    labels: {"a.b \"c\"": "true"})");
  const Settings file = ReadConfigFile(Saved(chart.Config("agent")));
  EXPECT_THAT(file.Tables("job").at(0).List("command"), ElementsAre("echo", text));
  EXPECT_EQ(file.Tables("job").at(0).Text("name"), "007");
  EXPECT_EQ(file.Table("labels").Text("a.b \"c\""), "true");
  EXPECT_FALSE(file.Has("listen"));
}

TEST_F(ChartTemplates, BadValuesAreRefusedByName) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"agent: {taint: true}", "taint"},
      {"agent: {gpus: intel}", "nvidia"},
      {"agent: {config: {kubernetes: {taint: 'false'}}}", "boolean"},
      {"agent: {config: {job: {kind: suite}}}", "array"},
      {"agent: {config: {host: rig-07}}", "would give all agents one name"},
      {"agent: {config: {server: 'a:7411'}}", "set daemon.enabled to false"},
      {"agent: {gpus: amd}", "set agent.privileged to true"},
      {"agent: {gpus: amd, privileged: true}", "stat -c %g /dev/kfd"},
      {"agent: {enabled: false}\ndaemon: {enabled: false}", "nothing to install"},
      {"daemon: {enabled: false}\nserviceMonitor: {enabled: true}", "scrape it where it runs"},
      {"daemon: {config: {listen: {http: '127.0.0.1:80'}}}", "the chart sets this"},
      {"daemon: {config: {storage: {postgres: 'password=sesame'}}}", "use daemon.postgres"},
      {"daemon: {postgres: {connection: 'host=db password = sesame'}}", "passwordSecret"},
      {"daemon: {postgres: {connection: 'postgresql://me:sesame@db/x'}}", "passwordSecret"},
      {"daemon: {postgres: {connection: host=db, connectionSecret: {name: db}}}", "remove one"},
      {"daemon: {moveTo: sqlite}", "set daemon.postgres"},
      {"daemon: {postgres: {passwordSecret: {name: db}}}", "no database is named"}};
  for (const auto& [values, advice] : cases) {
    EXPECT_THAT(RenderedChart(values).refusal(), AllOf(HasSubstr(advice), Not(HasSubstr("sesame"))))
        << values;
  }
}

TEST_F(ChartTemplates, AChangedConfigReplacesOnlyThePodsThatReadIt) {
  const RenderedChart before("");
  const RenderedChart agent("agent: {config: {sharing: {budget: 2%}}}");
  const RenderedChart daemon("daemon: {config: {main_branch: trunk}}");
  EXPECT_NE(agent.Pod("agent").Dump(), before.Pod("agent").Dump());
  EXPECT_EQ(agent.Pod("daemon").Dump(), before.Pod("daemon").Dump());
  EXPECT_EQ(daemon.Pod("agent").Dump(), before.Pod("agent").Dump());
  EXPECT_NE(daemon.Pod("daemon").Dump(), before.Pod("daemon").Dump());
}

TEST_F(ChartTemplates, AgentsSeeTheGpusWithoutClaimingThem) {
  const Json nvidia = RenderedChart("").Pod("agent")["spec"];
  const Json container = Named(nvidia["containers"], "agent");
  EXPECT_EQ(nvidia["runtimeClassName"].AsText(), "nvidia");
  EXPECT_EQ(Named(container["env"], "NVIDIA_VISIBLE_DEVICES")["value"].AsText(), "all");
  EXPECT_EQ(container["resources"].Dump(), R"({"requests":{"cpu":"50m","memory":"128Mi"}})");
  EXPECT_THAT(nvidia["tolerations"].Dump(),
              AllOf(HasSubstr("nvidia.com/gpu"), HasSubstr("benchwatch/fault")));

  const RenderedChart amd("agent: {gpus: amd, privileged: true, amd: {deviceGroups: [44, 109]}}");
  EXPECT_EQ(amd.Pod("agent")["spec"]["runtimeClassName"].AsText(), "");
  EXPECT_EQ(amd.Find("ConfigMap", "agent")["data"]["group"].AsText(),
            "device44:x:44:benchwatch-job\ndevice109:x:109:benchwatch-job\n");
}

TEST_F(ChartTemplates, JobsCannotReadTheAgentsSecretsAndTheDaemonHasNoToken) {
  const RenderedChart chart("");
  const Json agent = chart.Pod("agent")["spec"];
  EXPECT_THAT(Named(agent["containers"], "agent")["command"].AsTexts(),
              testing::Contains("--job-user=benchwatch-job"));
  EXPECT_EQ(Named(agent["volumes"], "join")["secret"]["defaultMode"].AsInteger(), 0400);
  EXPECT_EQ(Named(agent["volumes"], "api")["projected"]["defaultMode"].AsInteger(), 0400);
  for (const char* component : {"agent", "daemon"}) {
    EXPECT_EQ(chart.Pod(component)["spec"]["automountServiceAccountToken"].Dump(), "false");
  }
  EXPECT_THAT(chart.Pod("daemon").Dump(), Not(HasSubstr("serviceAccountToken")));
}

TEST_F(ChartTemplates, TheServiceReachesAPortOfThePodsInEachMode) {
  for (const auto& [values, target] : {std::pair{"", "daemon"}, {kOnPostgres, "proxy"}}) {
    const RenderedChart chart(values);
    const Json container = Named(chart.Pod("daemon")["spec"]["containers"], target);
    const std::vector<Json> ports = chart.Find("Service", "benchwatch")["spec"]["ports"].Items();
    ASSERT_THAT(ports, SizeIs(2));
    for (const Json& port : ports) {
      EXPECT_GT(Named(container["ports"], port["targetPort"].AsText())["containerPort"].AsInteger(),
                0);
    }
  }
}

TEST_F(ChartTemplates, AMoveStopsTheDaemonAndGetsBothStores) {
  const RenderedChart chart("daemon: {moveTo: postgres, postgres: {connectionSecret: {name: db}}}");
  EXPECT_EQ(chart.Find("Deployment")["spec"]["replicas"].Dump(), "0");
  const Json pod = chart.Find("Job")["spec"]["template"]["spec"];
  EXPECT_THAT(Named(pod["containers"], "move")["command"].AsTexts(),
              testing::Contains("--move-to=postgres"));
  EXPECT_EQ(Named(pod["volumes"], "state")["persistentVolumeClaim"]["claimName"].AsText(),
            chart.Find("PersistentVolumeClaim")["metadata"]["name"].AsText());
  EXPECT_EQ(Named(pod["volumes"], "postgres")["secret"]["secretName"].AsText(), "db");
}

TEST_F(ChartTemplates, PrometheusScrapesEachDaemonOnceAndNotThroughTheProxy) {
  for (const std::string values : {"", kOnPostgres}) {
    const RenderedChart chart(values + "serviceMonitor: {enabled: true}");
    const Json monitor = chart.Find("ServiceMonitor")["spec"];
    std::vector<std::string> targets;
    for (const Json& object : chart.objects()) {
      const TextMap labels = object["metadata"]["labels"].AsTextMap();
      if (object["kind"].AsText() != "Service" ||
          !std::ranges::includes(labels, monitor["selector"]["matchLabels"].AsTextMap())) {
        continue;
      }
      const std::string port = monitor["endpoints"].Items().at(0)["port"].AsText();
      targets.push_back(Named(object["spec"]["ports"], port)["targetPort"].AsText());
    }
    EXPECT_THAT(targets, ElementsAre("dashboard")) << values;
  }
}

TEST_F(ChartTemplates, LongReleaseNamesThatDifferOnlyAtTheEndShareNoName) {
  std::set<std::string> names;
  for (const char last : {'1', '2'}) {
    const RenderedChart chart(kOnPostgres, std::string(52, 'a') + last);
    ASSERT_THAT(chart.objects(), Not(IsEmpty()));
    for (const Json& object : chart.objects()) {
      const std::string name = object["metadata"]["name"].AsText();
      EXPECT_LE(name.size(), 63);
      EXPECT_TRUE(names.insert(object["kind"].AsText() + "/" + name).second) << name;
    }
  }
}

TEST_F(ChartTemplates, TheImagesTagIsTheProgramsVersion) {
  const Json container = Named(RenderedChart("").Pod("daemon")["spec"]["containers"], "daemon");
  const std::string image = container["image"].AsText();
  EXPECT_THAT(Execute({Program("benchwatch"), "--version"}).output,
              testing::EndsWith(fmt::format(" {}\n", image.substr(image.rfind(':') + 1))));
}

}  // namespace
}  // namespace benchwatch::templates_test
