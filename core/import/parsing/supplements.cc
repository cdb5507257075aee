#include "core/import/parsing/supplements.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <span>
#include <utility>

namespace benchwatch {
namespace {

void LabelTasks(const std::vector<Supplement>& supplements, std::vector<ReadResult>& results,
                const ReadingSettings& settings) {
  if (std::ranges::all_of(supplements, [](const Supplement& one) { return one.task.empty(); })) {
    return;
  }
  std::map<SeriesKey, std::set<std::string>> tasks;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Measurement& result = results[i].measurement;
    if (!result.samples.empty()) tasks[result.key].insert(supplements[i].task);
  }
  bool warned = false;
  for (std::size_t i = 0; i < results.size(); ++i) {
    SeriesKey& key = results[i].measurement.key;
    if (tasks[key].size() < 2 || supplements[i].task.empty()) continue;
    key.params["task"] = supplements[i].task;
    if (std::exchange(warned, true)) continue;
    settings.warn(
        Error(results[i].place,
              {"several tasks report this benchmark, so the param \"task\" keeps them apart",
               "to follow each machine, give each task its own file and use --host"}));
  }
}

void WarnOfMixedMachines(const std::vector<ReadResult>& results, const ReadingSettings& settings) {
  std::map<SeriesKey, const TextMap*> firsts;
  for (const ReadResult& result : results) {
    const TextMap& environment = result.measurement.environment;
    const TextMap& first = *firsts.try_emplace(result.measurement.key, &environment).first->second;
    for (const char* name : {"host", "hosts", "gpu"}) {
      if (!first.contains(name) || !environment.contains(name) ||
          first.at(name) == environment.at(name)) {
        continue;
      }
      settings.warn(Error(
          result.place,
          {fmt::format("runs on {} and on {} share a series", first.at(name), environment.at(name)),
           "give each its own file, and name it with --host or --param"}));
      return;
    }
  }
}

// Numbers the runs of a file. It must get the results in the order in which they were printed.
class RunCounter {
 public:
  // If an invocation of the program repeats any series, all of it is a new run.
  void ReadInvocation(std::span<Measurement* const> results) {
    if (std::ranges::any_of(results,
                            [this](auto* result) { return seen_.contains(result->key); })) {
      BeginRun();
    }
    for (Measurement* result : results) {
      const bool is_repeat = !seen_.insert(result->key).second;
      if (is_repeat && result->outcome == Outcome::kOk) {
        BeginRun();
        seen_.insert(result->key);
      }
      if (number_ > 1) result->run += fmt::format("-{}", number_);
    }
  }

 private:
  void BeginRun() {
    seen_.clear();
    ++number_;
  }

  std::set<SeriesKey> seen_;
  int number_ = 1;
};

}  // namespace

void ApplySupplements(const std::vector<Supplement>& supplements,
                      std::vector<ReadResult>& results) {
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Supplement& supplement = supplements[i];
    Measurement& result = results[i].measurement;
    if (supplement.environment) {
      for (const auto& [name, value] : *supplement.environment) result.environment[name] = value;
    }
    for (const auto& [name, value] : supplement.params) result.key.params[name] = value;
    result.outcome = supplement.outcome.value_or(result.outcome);
    if (!supplement.detail.empty()) result.detail = supplement.detail;
  }
}

void SeparateTasks(const std::vector<Supplement>& supplements, std::vector<ReadResult>& results,
                   const ReadingSettings& settings) {
  if (!settings.pool.empty()) return;  // The user has said that the machines are alike.
  LabelTasks(supplements, results, settings);
  WarnOfMixedMachines(results, settings);
}

void SeparateRuns(const std::vector<Supplement>& supplements, std::vector<ReadResult>& results) {
  std::vector<std::size_t> order(results.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return supplements[i].line; });
  std::map<std::pair<std::string, std::size_t>, std::size_t> positions;
  std::vector<std::vector<Measurement*>> invocations;
  for (const std::size_t i : order) {
    const auto [position, is_new] =
        positions.try_emplace({supplements[i].task, supplements[i].invocation}, invocations.size());
    if (is_new) invocations.emplace_back();
    invocations[position->second].push_back(&results[i].measurement);
  }
  RunCounter counter;
  for (const std::vector<Measurement*>& invocation : invocations)
    counter.ReadInvocation(invocation);
}

}  // namespace benchwatch
