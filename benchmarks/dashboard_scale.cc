// Measures how long the dashboard's pages, the ranking and the reports take for a simulated fleet
// and for a long series, and whether serving pages slows ingest.

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <random>
#include <span>
#include <thread>

#include "core/config/command_line.h"
#include "core/os/files.h"
#include "core/os/signals.h"
#include "core/os/temporary_folder.h"
#include "core/report/rank_output.h"
#include "core/report/table.h"
#include "daemon/ingest/processor.h"
#include "daemon/questions/fleet_ranking.h"
#include "daemon/store/sqlite/sqlite_store.h"
#include "daemon/store/writer.h"
#include "daemon/web/web_server.h"

namespace benchwatch::daemon {
namespace {

using namespace std::chrono_literals;

constexpr int kGpus = 8;
constexpr int kHours = 18;
constexpr int kUpgradeHour = 13;
constexpr int kLongRuns = 100'000;
constexpr int kPeersOfLong = 6;
constexpr int kRepeats = 9;
constexpr std::array kBenchmarks{"gemm-bf16",      "gemm-f32",  "gemm-f64",  "host-to-device",
                                 "device-to-host", "on-device", "peer",      "launch-latency",
                                 "gemm-f16",       "gemm-fp8",  "gemm-tf32", "memory",
                                 "sustained"};

// 2026-03-01 00:00:00 UTC, which is when the simulated history ends.
class StoppedClock final : public Clock {
 public:
  [[nodiscard]] TimePoint Now() const override { return TimePoint(1'772'323'200s); }
};

std::string NameOf(int host) { return fmt::format("rig-{:03}", host); }
std::string ModelOf(int host) { return host % 4 == 3 ? "AMD Instinct MI250X" : "NVIDIA H200"; }

// A daemon's parts, fed by a fleet in which every fifth host gets a driver that slows one job.
class Lab {
 public:
  Lab(const std::string& file, int hosts, std::size_t benchmarks)
      : hosts_(hosts),
        benchmarks_(benchmarks),
        writer_(SqliteStore(file),
                [this](RollbackCause cause) { processor_.AfterRollback(cause); }),
        readers_(SqliteStore(file)),
        server_({.host = "127.0.0.1"},
                {readers_, queries_, clock_, log_, nullptr, [] { return std::size_t{0}; }}) {}

  [[nodiscard]] std::string url() const {
    return fmt::format("http://127.0.0.1:{}", server_.port());
  }
  [[nodiscard]] std::string Largest() const {
    const auto size = [](const Incident& incident) { return incident.findings.size(); };
    return std::to_string(std::ranges::max(queries_.ListIncidents({}), {}, size).id);
  }

  // All that the daemon and the client do for `benchwatch rank`, apart from the call between them.
  std::string Rank(const RankQuery& query) {
    std::string text;
    readers_.Read([&](Store& store) {
      text = RenderRanking(RankCards({store, queries_.settings(), clock_.Now()}, query));
    });
    return text;
  }

  // Unless the database holds it already. Series 1 is the long one.
  void Fill() {
    if (queries_.GetHistory({}).matching > 0) return;
    for (int gpu = 0; gpu <= kPeersOfLong; ++gpu) AddLongSeries(gpu);
    for (int host = 0; host < hosts_; ++host) RecordHeartbeat(host);
    for (int hour = 0; hour < kHours; ++hour) {
      std::vector<Measurement> runs;
      for (int host = 0; host < hosts_; ++host) {
        if (host % 97 != 41 || hour >= kHours - 3) AddRuns(host, hour, runs);
      }
      Take(std::move(runs));
    }
  }

  // Measurements a second, in batches as an agent sends them.
  double Ingest() {
    const auto start = std::chrono::steady_clock::now();
    std::size_t count = 0;
    for (int host = 0; host < hosts_; ++host) {
      std::vector<Measurement> runs;
      AddRuns(host, next_hour_, runs);
      count += runs.size();
      Take(std::move(runs));
    }
    ++next_hour_;
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    return static_cast<double>(count) / taken.count();
  }

 private:
  Measurement Run(SeriesKey key, TimePoint time, double level) {
    const double median = level * (1 + 0.001 * noise_(random_));
    Measurement run{.id = fmt::format("{:016x}{:016x}", random_(), random_()),
                    .key = std::move(key),
                    .unit = "us",
                    .time = time,
                    .telemetry = {{"clock_mhz", 1980},
                                  {"power_w", std::round(400 + 9 * noise_(random_))},
                                  {"temperature_c", std::round(45 + noise_(random_))}}};
    for (int i = 0; i < 10; ++i) run.samples.push_back(median * (1 + 0.002 * noise_(random_)));
    return run;
  }

  void AddLongSeries(int gpu) {
    std::vector<Measurement> runs;
    for (int i = 0; i < kLongRuns; i += gpu == 0 ? 1 : 10) {
      const double spike = gpu == 0 && i % 17'001 == 9000 ? 1.08 : 1;
      Measurement& run = runs.emplace_back(
          Run({.benchmark = "gemm-bf16", .host = "veteran", .device = fmt::format("gpu{}", gpu)},
              clock_.Now() - (kLongRuns - i) * 10min, (i < 60'000 ? 1400 : 1350) * spike));
      run.commit = fmt::format("{:08x}", static_cast<std::uint32_t>(i / 500 + 1) * 0x9E3779B9U);
      run.environment = {{"gpu", "NVIDIA A100"}, {"driver", i < 60'000 ? "550.54" : "570.86"}};
    }
    Take(std::move(runs));
  }

  void AddRuns(int host, int hour, std::vector<Measurement>& runs) {
    const bool upgraded = host % 5 == 0 && hour >= kUpgradeHour;
    for (int gpu = 0; gpu < kGpus; ++gpu) {
      const bool narrow = host == 7 && gpu == 3 && hour >= kUpgradeHour;
      for (std::size_t job = 0; job < benchmarks_; ++job) {
        const double slowdown = (upgraded && job == 0 ? 1.06 : 1) * (narrow && job == 3 ? 2 : 1);
        Measurement& run = runs.emplace_back(Run(
            {.benchmark = kBenchmarks[job],
             .host = NameOf(host),
             .device = fmt::format("GPU-{:04x}{:04x}", host, gpu)},
            clock_.Now() + (hour - kHours) * 1h, 1400 / static_cast<double>(job + 1) * slowdown));
        run.environment = {{"gpu", ModelOf(host)}, {"driver", upgraded ? "580.82" : "570.86"}};
        run.telemetry["pcie_width"] = narrow ? 8 : 16;
      }
    }
  }

  void RecordHeartbeat(int host) {
    const TimePoint heard = clock_.Now() - (host % 83 == 11 ? 7min : 5s);
    AgentReport report{.time = heard, .labels = {{"rack", fmt::format("r{:02}", host / 20)}}};
    for (int gpu = 0; gpu < kGpus; ++gpu) {
      const std::string id = fmt::format("GPU-{:04x}{:04x}", host, gpu);
      report.devices.push_back(
          {id, "cuda", gpu, ModelOf(host), fmt::format("0000:{:02x}:00.0", 16 * gpu), 140LL << 30});
      const bool busy = host % 9 == 4 && gpu < 4;
      for (const char* job : std::span(kBenchmarks).first(benchmarks_)) {
        report.jobs.push_back({job, id, heard - 1h, heard + (busy ? -5min : 20min),
                               busy ? "another process is using the GPU" : ""});
      }
    }
    writer_.Post(
        [=](Store& store) {
          store.hosts().SaveHeartbeat({NameOf(host), "", "0.1.0"}, report, heard);
        },
        [](const std::exception_ptr& /*error*/) {});
  }

  void Take(std::vector<Measurement> runs) {
    const Batch batch{std::move(runs)};
    Effects effects;
    writer_.Commit([&](Store& store) { processor_.Ingest(store, batch, effects); });
  }

  int hosts_;
  std::size_t benchmarks_;
  int next_hour_ = kHours;
  std::mt19937_64 random_{1};
  std::normal_distribution<double> noise_;
  StoppedClock clock_;
  Log log_;
  ConnectedAgents agents_;
  Processor processor_{{.confirm = false}, clock_};
  Writer writer_;
  ReadPool readers_;
  Queries queries_{readers_, agents_, processor_.settings(), 45s, clock_};
  WebServer server_;
};

struct Fetched {
  double seconds = 0;
  std::size_t bytes = 0;
};

// Compressed, as a browser asks for it.
Fetched Fetch(const std::string& url) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(),
                                                                 curl_easy_cleanup);
  Fetched fetched;
  const auto count = +[](char* /*data*/, std::size_t /*one*/, std::size_t size, void* bytes) {
    *static_cast<std::size_t*>(bytes) += size;
    return size;
  };
  curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_PROXY, "");
  curl_easy_setopt(curl.get(), CURLOPT_ACCEPT_ENCODING, "");
  curl_easy_setopt(curl.get(), CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, count);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &fetched.bytes);
  if (const CURLcode code = curl_easy_perform(curl.get()); code != CURLE_OK) {
    throw Error(url, {curl_easy_strerror(code)});
  }
  curl_easy_getinfo(curl.get(), CURLINFO_TOTAL_TIME, &fetched.seconds);
  return fetched;
}

void TimePages(Lab& lab, int repeats) {
  Table table({{"PAGE"}, {"MEDIAN ms", true}, {"WORST ms", true}, {"KiB", true}});
  const auto add = [&](const std::string& name, const std::function<Fetched()>& fetch) {
    std::vector<Fetched> tries(static_cast<std::size_t>(repeats));
    std::ranges::generate(tries, fetch);
    std::ranges::sort(tries, {}, &Fetched::seconds);
    table.AddRow({name, fmt::format("{:.0f}", 1000 * tries[tries.size() / 2].seconds),
                  fmt::format("{:.0f}", 1000 * tries.back().seconds),
                  std::to_string(tries.back().bytes / 1024)});
  };
  for (const std::string& path : std::vector<std::string>{
           "/", "/?against=peers&label=rack=r00", "/incidents", "/incident/" + lab.Largest(),
           "/host?name=rig-007", "/series/1", "/series/1?peers=show&x=commits", "/series/1.csv",
           "/metrics", "/decisions", "/peers?series=8", "/rank", "/rank?benchmark=gemm&model=H200",
           "/report.html?since=7d", "/report.html?device=GPU-00070003"}) {
    add(path, [&] { return Fetch(lab.url() + path); });
  }
  for (const Selector& selector :
       {Selector(),
        Selector{.hosts = "rig-[000-999]", .labels = {{"rack", "r*"}}, .model = "H200"}}) {
    add("benchwatch rank " + ToString(selector), [&] {
      const auto start = std::chrono::steady_clock::now();
      const std::size_t bytes = lab.Rank({.filter = {.selector = selector}}).size();
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      return Fetched{taken.count(), bytes};
    });
  }
  std::fputs(table.Render().c_str(), stdout);
}

// The two conditions take turns, so that neither gets the smaller database.
void TimeIngest(Lab& lab) {
  constexpr int kVisitors = 4;
  for (int warm_up = 0; warm_up < 2; ++warm_up) lab.Ingest();
  std::vector<double> alone;
  std::vector<double> visited;
  std::atomic<int> pages = 0;
  for (int round = 0; round < kRepeats; ++round) {
    alone.push_back(lab.Ingest());
    std::vector<std::jthread> visitors;
    visitors.reserve(kVisitors);
    for (int i = 0; i < kVisitors; ++i) {
      visitors.emplace_back([&, i](const std::stop_token& stop) {
        for (; !stop.stop_requested(); ++pages) Fetch(lab.url() + (i % 2 == 0 ? "/" : "/series/1"));
      });
    }
    visited.push_back(lab.Ingest());
  }
  const auto summary = [](std::vector<double> rates) {
    std::ranges::sort(rates);
    return fmt::format("{:.0f} a second ({:.0f} to {:.0f})", rates[kRepeats / 2], rates.front(),
                       rates.back());
  };
  fmt::print("ingest alone: {}\nwhile {} visitors got {} pages: {}\n", summary(alone), kVisitors,
             pages.load(), summary(visited));
}

ExitStatus Main(const Settings& flags) {
  const auto kept = flags.Text("serve");
  std::optional<StopSignals> signals;
  if (kept) signals.emplace();
  curl_global_init(CURL_GLOBAL_DEFAULT);
  const TemporaryFolder folder;
  Lab lab(kept.value_or(folder.File("benchwatch.db")),
          flags.Integer("hosts", 8, 5000).value_or(500),
          static_cast<std::size_t>(
              flags.Integer("benchmarks", 1, int{kBenchmarks.size()}).value_or(8)));
  lab.Fill();
  TimePages(lab, flags.Integer("repeats", 1, 99).value_or(kRepeats));
  if (!kept) {
    if (!flags.Has("no_ingest")) TimeIngest(lab);
    return ExitStatus::kFine;
  }
  fmt::print("the dashboard is at {}/\n", lab.url());
  std::fflush(stdout);
  while (!signals->token().stop_requested()) SleepFor(1h, signals->token());
  return ExitStatus::kFine;
}

}  // namespace
}  // namespace benchwatch::daemon

int main(int argc, char** argv) {
  return benchwatch::RunProgram(
      {.name = "benchwatch-dashboard-scale",
       .summary = "Times the dashboard on a simulated fleet, and ingest beside it.",
       .options = {{"--hosts", "N", "Each has 8 GPUs (500)"},
                   {"--benchmarks", "N", "Of each GPU, at most 13 (8)"},
                   {"--repeats", "N", "How often each page is timed (9)"},
                   {"--no-ingest", "", "Do not time ingest"},
                   {"--serve", "FILE",
                    "Keep the fleet in this database and its pages up, and do not time ingest"}},
       .run = benchwatch::daemon::Main},
      argc, argv);
}
