// A simulated fleet, whose noise is blocks of runs recorded on an H200.

#include <fmt/core.h>

#include <random>

#include "core/analysis/incidents/replay.h"
#include "core/base/csv.h"
#include "core/model/diagnosis.h"
#include "tests/daemon/rig.h"

namespace benchwatch::daemon::fleet_test {
namespace {

constexpr int kHosts = 200;
constexpr int kRunsInBlock = 12;

// Changes a run of `host` in `hour`, and returns by what factor that slows it.
using Events = std::function<double(int host, int hour, Measurement& run)>;

class FleetTest : public DaemonRig {
 protected:
  FleetTest() {
    const std::string file = TestFile("fixtures/on_device_noise.csv");
    for (const CsvRow& row : ParseCsv(ReadTextFile(file), file)) {
      if (row.line == 1) continue;
      const auto number = [&row](int column) { return ParseNumber(row.cells[column]).value(); };
      noise_[row.cells[0]].push_back({number(1), number(2), number(3)});
    }
    std::normal_distribution<double> card(1, 0.004);
    for (int host = 0; host < kHosts; ++host) speeds_.push_back(card(random_));
  }

  // Each host runs every job hourly, at its own minute, and makes the extra runs that it is asked
  // for. Returns how many those were.
  int Simulate(int hours, const Events& events, std::vector<Measurement>* scheduled = nullptr) {
    int extra_runs = 0;
    for (int hour = 0; hour < hours; ++hour) {
      std::vector<Measurement> runs;
      for (int host = 0; host < kHosts; ++host) {
        for (const auto& [job, noise] : noise_) runs.push_back(Measure(host, job, hour, 0, events));
      }
      if (scheduled != nullptr) scheduled->insert(scheduled->end(), runs.begin(), runs.end());
      for (int round = 1; !runs.empty(); ++round) {
        Take(std::exchange(runs, {}));
        for (const auto& [host, orders] : orders_) {
          for (const ExtraRunOrder& order : orders.extra_runs) {
            runs.push_back(Measure(std::stoi(host.substr(4)), order.job, hour, round, events));
            ++extra_runs;
          }
        }
      }
      clock_.Advance(1h);
    }
    return extra_runs;
  }

 private:
  Measurement Measure(int host, const std::string& job, int hour, int round, const Events& events) {
    const std::vector<Quartiles>& noise = noise_.at(job);
    std::size_t& block = blocks_[{host, job}];
    if (hour % kRunsInBlock == 0 && round == 0) block = random_() % (noise.size() - kRunsInBlock);
    const Quartiles& recorded = noise[(block + hour % kRunsInBlock + round) % noise.size()];
    Measurement run{
        .id = fmt::format("{}-{}", hour, round),
        .key = {.benchmark = job, .host = fmt::format("rig-{:03}", host), .device = "gpu0"},
        .unit = "us",
        .time = kStart + hour * 1h + host * 10s + round * 2min,
        .commit = "1a2b",
        .job = job,
        .confirmation = round > 0,
        .environment = {{"gpu", "NVIDIA H200"}, {"driver", "575"}},
        .telemetry = {{"clock_mhz", 1980}}};
    const double factor = speeds_[host] * events(host, hour, run);
    for (const double sample :
         {recorded.lower, recorded.lower, recorded.median, recorded.upper, recorded.upper}) {
      run.samples.push_back(sample * factor);
    }
    return run;
  }

  std::mt19937 random_{7};
  std::map<std::string, std::vector<Quartiles>> noise_;
  std::vector<double> speeds_;
  std::map<std::pair<int, std::string>, std::size_t> blocks_;
};

double FourCauses(int host, int hour, Measurement& run) {
  double factor = host == 13 ? 1.08 : 1;
  if (host == 7 && hour >= 40) {
    factor *= 1.12;
    run.telemetry["clock_mhz"] = 1760;
  }
  if (hour >= 60 + host % 13) {
    if (run.key.benchmark.starts_with("gemm")) factor *= 1.03;
    run.environment["driver"] = "580";
  }
  if (hour >= 90 + host % 2) {
    if (run.key.benchmark.starts_with("kernel")) factor *= 1.015;
    run.commit = "3c4d";
  }
  return factor;
}

std::string Gist(const Incident& incident) {
  const std::vector<std::string> hosts = HostsOf(incident);
  return fmt::format("{} on {}; {}", ToString(incident.kind),
                     hosts.size() == 1 ? hosts.front() : std::to_string(hosts.size()),
                     Diagnose(incident).text);
}

TEST_F(FleetTest, EachOfFourCausesIsOneIncidentInTheDaemonAndInAReplay) {
  std::vector<Measurement> scheduled;
  Simulate(110, FourCauses, &scheduled);

  std::vector<std::string> gists;
  for (const Incident& incident : Incidents()) gists.insert(gists.begin(), Gist(incident));
  const auto as_planted =
      ElementsAre("slower-than-peers on rig-013; likely this machine: no recorded difference",
                  "regression on rig-007; likely this machine: the clock is 1760 MHz, was 1980 MHz",
                  testing::MatchesRegex(
                      "regression on (199|200); likely the software stack: the driver is 580, "
                      "was 575"),
                  testing::MatchesRegex(
                      "regression on (199|200); likely the code: the commit is 3c4d, was 1a2b"));
  EXPECT_THAT(gists, as_planted);
  EXPECT_THAT(Messages(), SizeIs(4));

  gists.clear();
  for (const auto& [incident, changes] : Replay(std::move(scheduled), {}).incidents) {
    gists.push_back(Gist(incident));
  }
  EXPECT_THAT(gists, as_planted);
}

TEST_F(FleetTest, AQuietMonthHasNoIncidentAndFewExtraRuns) {
  // The rate of false alerts does not depend on the store, and PostgreSQL would take minutes.
  const int hours = (postgres_ ? 5 : 30) * 24;
  const int extra_runs = Simulate(hours, [](int, int, Measurement&) { return 1.0; });
  EXPECT_THAT(Incidents(), IsEmpty());
  EXPECT_LT(extra_runs, hours * kHosts / 100);
}

}  // namespace
}  // namespace benchwatch::daemon::fleet_test
