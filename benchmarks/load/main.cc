// Puts a real daemon under the load of a large fleet, over TLS on loopback, and measures what
// docs/internals/performance.md reports.

#include <fmt/core.h>
#include <httplib.h>

#include <algorithm>
#include <cstdio>

#include "benchmarks/load/postgres_figures.h"
#include "benchmarks/load/simulated_fleet.h"
#include "benchmarks/load/store_figures.h"
#include "core/base/text.h"
#include "core/config/command_line.h"
#include "core/os/descriptor.h"
#include "core/os/environment.h"
#include "core/os/process.h"
#include "core/os/temporary_folder.h"
#include "core/os/unix_socket.h"
#include "core/rpc/access_client.h"
#include "core/rpc/daemon_client.h"
#include "core/tls/certificates.h"
#include "daemon/store/sqlite/schema.h"

namespace benchwatch {
namespace {

using namespace std::chrono_literals;

constexpr int kLongRuns = 1000;
constexpr int kProbes = 200;
// As many as the daemon's fullest transaction holds: 128 batches.
constexpr int kRowsPerSync = 128 * 24;

double SecondsSince(Steady::time_point start) {
  return std::chrono::duration<double>(Steady::now() - start).count();
}

void Say(const std::string& line) {
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

bool Succeeds(const std::vector<std::string>& arguments, const std::string& input = "") {
  const auto ending =
      ChildProcess(arguments, {ChildProcess::Output::kToFile, "/dev/null", input}).Wait(2min);
  return ending && ending->signal == 0 && ending->exit_code == 0;
}

// Notes when each probe's name first arrives in a notice.
class Hook {
 public:
  Hook() : port_(server_.bind_to_any_port("127.0.0.1")) {
    server_.Post("/", [this](const httplib::Request& request, httplib::Response& /*response*/) {
      const std::lock_guard lock(mutex_);
      for (std::size_t at = 0; (at = request.body.find("probe-", at)) != std::string::npos; ++at) {
        arrivals_.try_emplace(request.body.substr(at, 9), Steady::now());
      }
    });
    thread_ = std::jthread([this] { server_.listen_after_bind(); });
    while (!server_.is_running()) std::this_thread::yield();
  }
  Hook(const Hook&) = delete;
  Hook& operator=(const Hook&) = delete;
  ~Hook() { server_.stop(); }

  [[nodiscard]] int port() const { return port_; }
  [[nodiscard]] std::map<std::string, Steady::time_point> arrivals() {
    const std::lock_guard lock(mutex_);
    return arrivals_;
  }

 private:
  httplib::Server server_;
  int port_;
  std::mutex mutex_;
  std::map<std::string, Steady::time_point> arrivals_;
  std::jthread thread_;
};

class Trial {
 public:
  explicit Trial(const Settings& flags)
      : hosts_(flags.Integer("agents", kProbes, 5000).value_or(2000)),
        series_per_host_(flags.Integer("series", 1, 1000).value_or(100)),
        hours_(flags.Integer("runs", 10, 1000).value_or(50)),
        stall_(flags.Time("stall", 0s).value_or(60s)),
        deadline_(Steady::now() + flags.Time("limit", 1min).value_or(1h)),
        postgres_(flags.Text("postgres")) {
    if (postgres_) RequireEmptyPostgres(*postgres_);
  }

  void Run() {
    Configure();
    StartDaemon();
    Connect();
    Fill(hours_ / 10);
    TimeQuestions();
    Fill(hours_ * 2 / 3);
    const double rate = Fill(hours_);
    TimeQuestions();
    TimeNotices(rate / 2);
    Stall();
    Restart();
    fleet_.reset();
    daemon_->Terminate(1min);

    const DiskUse disk = postgres_ ? MeasurePostgresDisk(*postgres_) : MeasureDisk(database());
    Say(fmt::format(
        "disk: {:.0f} bytes a measurement, {:.0f} once trimmed, and {:.0f} of state a series",
        disk.whole, disk.trimmed, disk.state_per_series));
    const double bare = postgres_ ? MeasureBarePostgresLoop(*postgres_, 2 * PerHour(), kRowsPerSync)
                                  : MeasureBareLoop(database(), 2 * PerHour(), kRowsPerSync);
    Say(fmt::format("bare loop: {:.0f} a second; the daemon's last third was {:.2f} of that", bare,
                    rate / bare));
  }

  // An hour of results, and then the same hour of readings. The daemon keeps one summary for each
  // quarter of an hour however many readings it has, so a reading every ten minutes stands for one
  // each minute.
  void RunWithReadings() {
    constexpr int kReadings = 7;
    Configure();
    StartDaemon();
    Connect();
    Fill(1);
    fleet_->SendReadings(kReadings,
                         std::chrono::floor<std::chrono::hours>(SystemClock().Now()) - 2h, 10min);
    const std::int64_t goal = std::int64_t{kReadings} * hosts_;
    const double seconds = Await([&] { return fleet_->acknowledged_readings() >= goal; });
    Say(
        fmt::format("{} readings of 8 GPUs and 8 ports: {:.0f} a second, where the fleet makes "
                    "{:.0f}; at most {} MiB",
                    goal, static_cast<double>(goal) / seconds, hosts_ / 60.0, PeakMebibytes()));
    fleet_.reset();
    daemon_->Terminate(1min);

    std::map<std::string, double> bytes = MeasureTables(database());
    const double results = (bytes["runs"] + bytes["samples"]) / hosts_;
    const double readings =
        (bytes["readings"] + bytes["readings_by_device"] + bytes["events"]) / hosts_;
    Say(
        fmt::format("disk for an hour of a host: {:.0f} bytes of results, to which readings add "
                    "{:.0f} or {:.0f}%; "
                    "their latest state takes {:.0f} bytes a host",
                    results, readings, 100 * readings / results, bytes["devices"] / hosts_));
  }

 private:
  [[nodiscard]] std::string database() const { return folder_.File("benchwatch.db"); }
  [[nodiscard]] std::int64_t PerHour() const { return std::int64_t{hosts_} * series_per_host_; }

  // Returns the seconds that it took.
  double Await(const std::function<bool()>& condition) {
    const auto start = Steady::now();
    while (!condition()) {
      if (Steady::now() > deadline_) throw Error({"the time is up", "raise --limit"});
      if (daemon_->Wait(10ms))
        throw Error({"the daemon has ended: " + ReadTextFile(folder_.File("log"))});
    }
    return SecondsSince(start);
  }

  // A certificate in the config turns TLS on without listening beyond loopback.
  void Configure() {
    const KeyPair authority = MakeAuthority(SystemClock().Now());
    const KeyPair own = MakeServerCertificate(authority, {}, SystemClock().Now());
    WriteFile(folder_.File("ca"), authority.certificate);
    WriteFile(folder_.File("pem"), own.certificate + own.key);
    WriteFile(
        folder_.File("daemon.toml"),
        fmt::format(
            "[listen]\ngrpc = '127.0.0.1:{0}'\n[tls]\ncertificate = '{1}'\nkey = '{1}'\nauthority "
            "= '{2}'\n"
            "[[notify]]\nkind = 'webhook'\nurl = 'http://127.0.0.1:{3}/'\ngroup_wait = '0s'\n",
            FindFreePort(0), folder_.File("pem"), folder_.File("ca"), hook_.port()) +
            (postgres_ ? fmt::format("[storage]\npostgres_file = '{}'\n", folder_.File("postgres"))
                       : ""));
    if (postgres_) WriteFile(folder_.File("postgres"), *postgres_);
  }

  void StartDaemon() {
    daemon_.emplace(
        std::vector<std::string>{SiblingProgram("benchwatchd"), "--state-dir", folder_.path(),
                                 "--config", folder_.File("daemon.toml")},
        ChildProcess::Options{ChildProcess::Output::kToFile, folder_.File("log")});
  }

  void Connect() {
    Await([this] {
      return Succeeds({SiblingProgram("benchwatch"), "--server", local_.ToString(), "status"});
    });
    std::vector<Address> addresses;
    for (int host = 0; host < hosts_; ++host) {
      const Grant grant = CreateToken(local_, SimulatedHost(host), Role::kAgent, std::nullopt);
      addresses.push_back({.endpoint = ParseEndpoint(grant.server).value(),
                           .token = grant.secret,
                           .authority = grant.authority});
    }
    std::vector<Measurement> history;
    for (int hour = 0; hour < kLongRuns; ++hour) {
      history.emplace_back(SimulatedRun(0, 0, hour)).key.benchmark = "veteran";
    }
    static_cast<void>(DaemonClient(local_).Import(history));
    fleet_.emplace(addresses, series_per_host_);
    Await([this] { return fleet_->connected() == hosts_; });
    Say(fmt::format("{} agents with {} series", hosts_, PerHour()));
  }

  // Returns the rate.
  double Fill(int hours) {
    const std::int64_t goal = hours * PerHour();
    const auto added = static_cast<double>(goal - fleet_->acknowledged());
    fleet_->Allow(goal);
    const double rate = added / Await([&] { return fleet_->acknowledged() >= goal; });
    Say(fmt::format("up to {} stored: {:.0f} a second; at most {} MiB", goal, rate,
                    PeakMebibytes()));
    return rate;
  }

  [[nodiscard]] std::int64_t PeakMebibytes() const {
    const std::string status =
        ReadSystemFile(fmt::format("/proc/{}/status", daemon_->id())).value();
    return std::stoll(status.substr(status.find("VmHWM:") + 6)) / 1024;
  }

  // The median of five runs of the real client, from its start to its end.
  [[nodiscard]] double Milliseconds(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(),
                     {SiblingProgram("benchwatch"), "--server", local_.ToString()});
    std::array<double, 5> times{};
    for (double& time : times) {
      const auto start = Steady::now();
      if (!Succeeds(arguments)) throw Error({"this failed: " + ShellLine(arguments)});
      time = 1000 * SecondsSince(start);
    }
    std::ranges::sort(times);
    return times[2];
  }

  void TimeQuestions() const {
    const std::string runs = std::to_string(kLongRuns);
    Say(fmt::format(
        "  status {:.0f} ms; history {:.0f} ms, and {:.0f} ms without --host",
        Milliseconds({"status"}),
        Milliseconds({"history", "veteran", "--runs", runs, "--host", SimulatedHost(0)}),
        Milliseconds({"history", "veteran", "--runs", runs})));
  }

  void TimeNotices(double per_second) {
    const std::int64_t before = fleet_->acknowledged();
    const auto start = Steady::now();
    fleet_->Allow(before + 1000 * PerHour(), per_second);
    for (int probe = 0; probe < kProbes; ++probe) {
      std::this_thread::sleep_for(200ms);
      fleet_->Spoil(probe * (hosts_ / kProbes), fmt::format("probe-{:03}", probe));
    }
    Await([this] { return std::ssize(hook_.arrivals()) == kProbes; });
    const auto arrivals = hook_.arrivals();
    std::vector<std::int64_t> delays;
    for (const auto& [name, sent] : fleet_->spoiled())
      delays.push_back((arrivals.at(name) - sent) / 1ms);
    std::ranges::sort(delays);
    Say(fmt::format("result to notice at {:.0f} a second: median {} ms, 99th percentile {} ms",
                    static_cast<double>(fleet_->acknowledged() - before) / SecondsSince(start),
                    delays[kProbes / 2], delays[kProbes * 99 / 100 - 1]));
  }

  // Another connection holds the write lock, while every agent sends all that it may.
  void Stall() {
    const auto stall = [this] {
      fleet_->Allow(fleet_->acknowledged() + 1000 * PerHour());
      std::this_thread::sleep_for(stall_);
    };
    if (postgres_) {
      WhilePostgresRunsAreLocked(*postgres_, stall);
    } else {
      SqliteDatabase other = daemon::OpenForWriting(database());
      other.Execute("PRAGMA busy_timeout = 600000");
      const Transaction lock(other);
      stall();
    }
    const std::int64_t goal = fleet_->acknowledged() + PerHour();
    Await([&] { return fleet_->acknowledged() >= goal && fleet_->connected() == hosts_; });
    Say(fmt::format("after a stall of {} s: at most {} MiB", stall_ / 1s, PeakMebibytes()));
  }

  // With SIGKILL, under full load. The simulated agents share one gRPC, in which each waits for all
  // the others' handshakes, so the first result comes from a process of its own.
  void Restart() {
    const Grant grant = CreateToken(local_, "newcomer", Role::kSubmit, std::nullopt);
    WriteFile(folder_.File("token"), grant.secret);
    const auto submit = [&] {
      std::this_thread::sleep_for(100ms);
      return Succeeds({SiblingProgram("benchwatch"), "submit", "-", "--server", grant.server,
                       "--token-file", folder_.File("token"), "--authority", folder_.File("ca")},
                      R"({"benchmark": "newcomer", "unit": "us", "samples": [1]})");
    };
    fleet_->KeepToOneCore();
    daemon_->Kill();
    while (fleet_->connected() > 0) std::this_thread::sleep_for(10ms);
    StartDaemon();
    const double first = Await(submit);
    double slowest = 0;
    const double rest = Await([&] {
      slowest = std::max(slowest, Await(submit));
      return fleet_->connected() == hosts_;
    });
    Say(
        fmt::format("restart: first result after {:.1f} s, all agents after {:.1f} s; meanwhile a "
                    "submit took up to {:.1f} s",
                    first, first + rest, slowest));
  }

  int hosts_;
  int series_per_host_;
  int hours_;
  Duration stall_;
  Steady::time_point deadline_;
  std::optional<std::string> postgres_;
  TemporaryFolder folder_;
  Address local_ = AddressInFolder(folder_.path());
  Hook hook_;
  std::optional<ChildProcess> daemon_;
  std::optional<SimulatedFleet> fleet_;
};

ExitStatus Main(const Settings& flags) {
  if (flags.Has("readings") && flags.Has("postgres")) {
    throw InputError({"--readings measures only SQLite's pages", "leave out --postgres"});
  }
  AllowManyDescriptors();
  flags.Has("readings") ? Trial(flags).RunWithReadings() : Trial(flags).Run();
  return ExitStatus::kFine;
}

}  // namespace
}  // namespace benchwatch

int main(int argc, char** argv) {
  return benchwatch::RunProgram(
      {.name = "benchwatch-load",
       .summary = "Measures a daemon of its own under a simulated fleet, in a folder under TMPDIR.",
       .examples = {"benchwatch-load --agents 200 --runs 20 --stall 5s",
                    "benchwatch-load --readings"},
       .options = {{"--agents", "N", "Each has its own TLS connection (2000)"},
                   {"--series", "N", "Of each agent (100)"},
                   {"--runs", "N", "Of each series; the disk needs 450 bytes for each (50)"},
                   {"--stall", "TIME", "How long the writer is locked out (60s)"},
                   {"--postgres", "STRING", "Keep the store in this empty database, not in SQLite"},
                   {"--readings", "",
                    "Measure only what readings of counters add to disk and memory"},
                   {"--limit", "TIME", "When it gives up (1h)"}},
       .run = benchwatch::Main},
      argc, argv);
}
