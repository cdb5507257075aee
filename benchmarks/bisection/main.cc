// How often a bisection names the right commit, with the noise of real recordings.
// docs/internals/bisection.md has the figures.
//
//   benchwatch-bisection-rates FILE...    result files of programs that did not change

#include <fmt/core.h>

#include <map>
#include <span>

#include "benchmarks/bisection/simulation.h"
#include "core/base/error.h"
#include "core/import/result_file.h"
#include "core/model/wording/series_names.h"

namespace benchwatch {
namespace {

constexpr int kTrials = 1000;

void PrintRates(std::span<char*> files) {
  SimulatedBisections total;
  int named_without_step = 0;
  unsigned seed = 0;
  fmt::print("{:>6} {:>6} {:>8} {:>5}  of {} trials each\n", "right", "wrong", "no step", "runs",
             kTrials);
  for (const std::string file : files) {
    std::map<SeriesKey, std::vector<double>> medians;
    for (const ReadResult& read : ReadResultFile(file)) {
      const Measurement& run = read.measurement;
      if (run.outcome == Outcome::kOk) medians[run.key].push_back(Median(run.samples));
    }
    for (const auto& [key, noise] : medians) {
      const SimulatedBisections step = SimulateBisections(noise, 3, kTrials, ++seed);
      const int named = SimulateBisections(noise, 0, kTrials, seed).wrong;
      fmt::print("{:6} {:6} {:8} {:5.0f}  {} in {}\n", step.right, step.wrong, named,
                 step.mean_runs, Label(key), file.substr(file.rfind('/') + 1));
      total.trials += step.trials;
      total.right += step.right;
      total.wrong += step.wrong;
      total.mean_runs += step.mean_runs;
      named_without_step += named;
    }
  }
  fmt::print("{:6} {:6} {:8} {:5.0f}  in all, of {} trials\n", total.right, total.wrong,
             named_without_step, total.mean_runs / seed, total.trials);
}

}  // namespace
}  // namespace benchwatch

int main(int argc, char** argv) {
  try {
    if (argc < 2) throw benchwatch::InputError({"no recording is named", "give result files"});
    benchwatch::PrintRates({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    return static_cast<int>(benchwatch::Complain(error));
  }
}
