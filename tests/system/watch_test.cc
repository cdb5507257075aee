// The real agent watches three simulated GPUs, and a text file that stands in for the kernel log.

#include <fmt/core.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <memory>

#include "benchwatch/v1/agent_service.grpc.pb.h"
#include "core/base/synchronized.h"
#include "core/base/text.h"
#include "tests/support/helpers.h"
#include "tests/support/hook_server.h"
#include "tests/support/programs.h"

namespace benchwatch::watch_test {
namespace {

// Acknowledges every batch, and notes "results", "readings" or the code of each event.
class RecordingDaemon final : public v1::AgentService::Service {
 public:
  RecordingDaemon(const std::string& address, bool takes_hardware)
      : takes_hardware_(takes_hardware),
        server_(grpc::ServerBuilder()
                    .AddListeningPort(address, grpc::InsecureServerCredentials())
                    .RegisterService(this)
                    .BuildAndStart()) {}
  ~RecordingDaemon() override { server_->Shutdown(std::chrono::system_clock::now()); }

  grpc::Status Connect(
      grpc::ServerContext* /*call*/,
      grpc::ServerReaderWriter<v1::DaemonMessage, v1::AgentMessage>* stream) override {
    for (v1::AgentMessage message; stream->Read(&message);) {
      if (message.has_heartbeat()) continue;
      v1::DaemonMessage answer;
      if (message.has_hello()) {
        v1::Welcome& welcome = *answer.mutable_welcome();
        welcome.set_heartbeat_interval(15'000'000);
        welcome.set_batch_results(1);
        welcome.set_batch_bytes(32768);
        welcome.set_takes_hardware(takes_hardware_);
      } else {
        Note(message.results());
        answer.mutable_acknowledgement()->set_number(message.results().number());
      }
      stream->Write(answer);
    }
    return grpc::Status::OK;
  }

  [[nodiscard]] std::vector<std::string> received() const { return received_.Get(); }
  [[nodiscard]] bool Gets(const std::string& what) const {
    return Eventually([&] { return std::ranges::count(received(), what) > 0; });
  }

 private:
  void Note(const v1::ResultBatch& batch) {
    std::vector<std::string> all = received();
    if (batch.measurements_size() > 0) all.emplace_back("results");
    if (batch.hardware().readings_size() > 0) all.emplace_back("readings");
    for (const v1::HardwareEvent& event : batch.hardware().events()) all.push_back(event.code());
    received_.Set(all);
  }

  bool takes_hardware_;
  Synchronized<std::vector<std::string>> received_;
  std::unique_ptr<grpc::Server> server_;
};

class WatchTest : public testing::Test {
 protected:
  static constexpr const char* kFollowsFile = "kernel_log = 'kern.log'\n";
  static constexpr const char* kReadsOften = "counter_interval = '200ms'\n";

  // The worker notes each start in the file `workers`, and hangs if there is a file `hang-MODE`.
  WatchTest() {
    for (const char* folder : {"bin", "lib/benchwatch", "sys"})
      std::filesystem::create_directories(root_.File(folder));
    std::filesystem::copy(Program("benchwatch-agent"), root_.File("bin"));
    std::filesystem::copy(Program("benchwatch-worker"), root_.File("bin/worker"));
    WriteScript(root_.File("bin/benchwatch-worker"),
                "echo $1 >>workers\n[[ -e hang-$1 ]] && exec sleep 600\nexec bin/worker \"$@\"");
    std::filesystem::copy(StandIn("simulated.so"), root_.File("lib/benchwatch"));
    std::filesystem::copy(StandIn("libscripted_nvml.so"), root_.File("libnvidia-ml.so.1"));
    for (const char* file : {"kern.log", "workers"}) WriteFile(root_.File(file), "");
  }

  void Configure(const std::string& watch, const std::string& top_keys = "") {
    WriteFile(root_.File("agent.toml"),
              fmt::format("host = 'rig-07'\n{}\n[watch]\n{}\n[sharing]\ncheck_idle = false\n"
                          "[[job]]\nkind = 'gemm'\ngeometry = 8\ndevices = ['cpu']\n",
                          top_keys, watch));
  }

  void Start(const std::string& server) {
    agent_.emplace(
        std::vector<std::string>{"/usr/bin/env", "-C", root_.path(), "CUDA_VISIBLE_DEVICES=0,1,2",
                                 "ROCR_VISIBLE_DEVICES=", "LD_LIBRARY_PATH=" + root_.path(),
                                 "SCRIPTED_NVML=" + root_.path(), "BENCHWATCH_SYSFS=sys",
                                 root_.File("bin/benchwatch-agent"), "--state-dir",
                                 root_.File("state"), "--config", "agent.toml", "--server", server,
                                 "--run-now"},
        ChildProcess::Options{ChildProcess::Output::kToFile, root_.File("log")});
  }

  void WriteXid(int gpu, int code) {
    std::ofstream(root_.File("kern.log"), std::ios::app)
        << fmt::format("NVRM: Xid (PCI:0000:0{}:00): {}, pid=7, name=<b>\xff\r\n", gpu, code);
  }

  std::string Ask(std::vector<std::string> arguments) {
    arguments.insert(
        arguments.begin(),
        {"/usr/bin/env", "CUDA_VISIBLE_DEVICES=", "ROCR_VISIBLE_DEVICES=", Program("benchwatch")});
    arguments.insert(arguments.end(), {"--agent-socket", root_.File("state/agent.sock")});
    return Execute(arguments).output;
  }

  std::int64_t Workers(const std::string& mode) {
    return std::ranges::count(Split(ReadTextFile(root_.File("workers")), "\n"), mode);
  }

  static bool Shows(const TestDaemon& daemon, const std::vector<std::string>& command,
                    const std::string& text) {
    return Eventually(
        [&] { return daemon.Client(command).output.find(text) != std::string::npos; });
  }

  TemporaryFolder root_;
  std::optional<ChildProcess> agent_;
};

TEST_F(WatchTest, ALogLineReachesAWebhookWhilePausedAndHarmlessOnesDoNot) {
  const HookServer hook;
  const TestDaemon daemon(fmt::format("[[notify]]\nkind = 'webhook'\nurl = '{}'", hook.url()));
  WriteXid(1, 48);
  Configure(kFollowsFile, "ignore_gpus = ['0000:01:00.0']");
  Start(daemon.server());
  ASSERT_TRUE(Shows(daemon, {"history", "--hardware"}, "Xid 48"));
  ASSERT_EQ(daemon.Client({"pause", "rig-07"}).status, 0);
  WriteXid(2, 31);
  ASSERT_TRUE(Shows(daemon, {"history", "--hardware"}, "Xid 31"));
  EXPECT_THAT(daemon.Client({"incidents", "--json"}).output, Not(HasSubstr("hardware-fault")));

  for (int line = 0; line < 1000; ++line) WriteXid(2, 79);
  ASSERT_TRUE(Eventually([&] { return !hook.accepted().empty(); }));
  EXPECT_THAT(hook.accepted().at(0).Dump(),
              AllOf(HasSubstr("hardware-fault"), HasSubstr("critical"), HasSubstr("GPU-c"),
                    HasSubstr("fell off the bus")));

  // A kill in the middle of a storm loses no line, and counts none twice.
  agent_.reset();
  for (int line = 0; line < 500; ++line) WriteXid(2, 79);
  Start(daemon.server());
  WriteXid(2, 43);
  const auto lines_counted = [&daemon] {
    std::int64_t lines = 0;
    const Json history = daemon.Client({"history", "--hardware", "--json"}).json();
    for (const Json& event : history["events"].Items())
      lines += event["source"].AsText() == "xid" ? event["count"].AsInteger() : 0;
    return lines;
  };
  ASSERT_TRUE(Eventually([&] { return lines_counted() >= 1503; }));
  EXPECT_EQ(lines_counted(), 1503);
  EXPECT_THAT(hook.accepted(), SizeIs(1));
}

TEST_F(WatchTest, AFaultDoesNotWaitForAProbeThatHangsWhileAnotherGpuIsIgnored) {
  const TestDaemon daemon;
  Configure(kFollowsFile, "ignore_gpus = ['0000:01:00.0']");
  Start(daemon.server());
  ASSERT_TRUE(Eventually([&] { return ReadSystemFile(root_.File("state/watched-cards")) > ""; }));
  agent_.reset();
  WriteFile(root_.File("hang-probe"), "");
  // An editor may begin the file with a byte order mark.
  WriteFile(root_.File("kern.log"), "\xEF\xBB\xBF");
  WriteXid(2, 79);
  Start(daemon.server());
  EXPECT_TRUE(Shows(daemon, {"incidents", "--json"}, "hardware-fault"));
}

TEST_F(WatchTest, StatusListsTheFaultsOfOverAThousandHosts) {
  const TestDaemon daemon;
  std::string results;
  for (int host = 0; host < 1001; ++host) {
    results +=
        fmt::format(R"({{"benchmark": "b", "host": "h{0}", "device": "GPU-{0}", "samples": [1],)"
                    R"( "telemetry": {{"xid_events": 1, "last_xid": 79}}}})"
                    "\n",
                    host);
  }
  WriteFile(root_.File("results.jsonl"), results);
  ASSERT_EQ(daemon.Client({"submit", root_.File("results.jsonl")}).status, 0);
  EXPECT_THAT(daemon.Client({"status"}).output,
              AllOf(HasSubstr("#1 OPEN"), HasSubstr("#1001 OPEN")));
}

TEST_F(WatchTest, ACounterThatGrowsOpensAnIncident) {
  const TestDaemon daemon;
  WriteFile(root_.File("0000:01:00.0.ecc_uncorrected"), "0");
  Configure(kReadsOften);
  Start(daemon.server());
  ASSERT_TRUE(Eventually([&] { return Workers("counters") >= 2; }));
  WriteFile(root_.File("0000:01:00.0.ecc_uncorrected"), "2");
  EXPECT_TRUE(Shows(daemon, {"incidents", "--json"}, "hardware-fault"));
}

TEST_F(WatchTest, EventsOutlastAnOldDaemonAndAKillAndThenOvertakeResults) {
  const std::string server = "unix:" + root_.File("daemon.sock");
  WriteXid(1, 79);
  Configure(kFollowsFile);
  {
    const RecordingDaemon old(server, /*takes_hardware=*/false);
    Start(server);
    ASSERT_TRUE(old.Gets("results"));
    EXPECT_THAT(Ask({"doctor"}), HasSubstr("the daemon is too old"));
    EXPECT_THAT(old.received(), ElementsAre("results"));
  }
  agent_.reset();
  WriteFile(root_.File("kern.log"), "");
  WriteFile(root_.File("agent.toml"),
            ReadTextFile(root_.File("agent.toml")) + "interval = '10ms'\n");
  Start(server);
  const std::int64_t runs = Workers("run");
  ASSERT_TRUE(Eventually([&] { return Workers("run") >= runs + 3; }));

  const RecordingDaemon recent(server, /*takes_hardware=*/true);
  kill(agent_->id(), SIGHUP);
  ASSERT_TRUE(recent.Gets("readings"));
  std::vector<std::string> received = recent.received();
  EXPECT_EQ(std::ranges::count(received, "79"), 1);
  received.resize(3);
  EXPECT_THAT(received, ElementsAre("boot", "79", "results"));
}

TEST_F(WatchTest, WhatCannotBeReadIsAWarningUntilItIsMendedOrAReloadTurnsItOff) {
  const TestDaemon daemon;
  WriteFile(root_.File("0000:01:00.0.ecc_corrected"), "error 4");
  Configure(std::string(kReadsOften) + "kernel_log = 'missing.log'");
  Start(daemon.server());
  EXPECT_TRUE(Shows(daemon, {"status"}, "cannot read the kernel log missing.log"));
  EXPECT_TRUE(Shows(daemon, {"status"}, "cannot read ecc_corrected of GPU-b"));
  EXPECT_THAT(Ask({"doctor"}), AllOf(HasSubstr("BAD  watch        cannot read the kernel log"),
                                     HasSubstr("fix: create it")));

  WriteFile(root_.File("0000:01:00.0.ecc_corrected"), "0");
  Configure(std::string(kReadsOften) + "kernel_log = 'none'");
  kill(agent_->id(), SIGHUP);
  EXPECT_TRUE(Eventually(
      [&] { return daemon.Client({"status"}).output.find("cannot read") == std::string::npos; }));
}

TEST_F(WatchTest, CountersAreReadDuringAHoldButNotDuringAPause) {
  const TestDaemon daemon;
  Configure(std::string(kFollowsFile) + kReadsOften);
  Start(daemon.server());
  ASSERT_TRUE(Shows(daemon, {"status"}, "rig-07"));
  Ask({"hold", "job", "--for", "1h"});
  const std::int64_t before = Workers("counters");
  ASSERT_TRUE(Eventually([&] { return Workers("counters") >= before + 3; }));

  // A worker that hangs is the only one, and a pause ends it.
  WriteFile(root_.File("hang-counters"), "");
  const auto children = [this] {
    return ReadSystemFile(fmt::format("/proc/{0}/task/{0}/children", agent_->id())).value_or("");
  };
  ASSERT_TRUE(Eventually(
      [&] { return ReadSystemFile(fmt::format("/proc/{}/comm", children())) == "sleep"; }));
  const std::int64_t started = Workers("counters");
  ASSERT_EQ(daemon.Client({"pause", "rig-07"}).status, 0);
  EXPECT_TRUE(Eventually([&] { return children().empty(); }));
  EXPECT_EQ(Workers("counters"), started);
}

}  // namespace
}  // namespace benchwatch::watch_test
