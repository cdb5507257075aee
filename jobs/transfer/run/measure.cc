#include <algorithm>
#include <deque>

#include "core/os/cpus.h"
#include "jobs/common/run/step_run.h"
#include "jobs/transfer/run/buffers.h"
#include "jobs/transfer/run/lanes.h"
#include "jobs/transfer/run/network_run.h"

namespace benchwatch::jobs::transfer {
namespace {

// Runs one test, and fills in its results.
class TestRun {
 public:
  TestRun(const TransferTest& test, const TransferSettings& settings, const Site& site,
          DevicePool& pool)
      : test_(test), settings_(settings), pool_(pool), faults_(test.transfers.size()) {
    RequireFreeMemory(test, settings, site.devices, pool, /*rank=*/0);
    for (const Transfer& transfer : test.transfers)
      buffers_.emplace_back(transfer, settings, site.devices, pool);
  }

  void FillIn(std::span<Measurement> results) {
    SamplingOutcome outcome;
    if (const auto fault = settings_.validate_source ? Check(&TransferBuffers::FindFaultInSources)
                                                     : std::nullopt) {
      outcome = {Outcome::kWrong, *fault};
    }
    const bool searches = test_.transfers.front().sub_executors == kSearchedCount;
    const int count = searches ? Search(outcome) : 1;

    const LaneAssignment assignment(test_, settings_, buffers_, count, pool_);
    const Workload workload = WorkloadOf(assignment, [results](const std::vector<double>& rates) {
      for (std::size_t i = 0; i < results.size(); ++i) results[i].samples.push_back(rates[i]);
    });
    if (outcome.outcome == Outcome::kOk) outcome = TakeSamples(workload, settings_.sampling);

    std::vector<const Device*> executors;
    for (std::size_t i = 0; i < results.size(); ++i) {
      executors.push_back(&buffers_[i % buffers_.size()].executor());
      OutcomeFor(i, outcome).ApplyTo(results[i]);
      if (searches) results[i].telemetry["best_sub_executors"] = count;
    }
    pool_.RecordTelemetry(workload, executors, results);
  }

 private:
  Workload WorkloadOf(const LaneAssignment& assignment,
                      const std::function<void(const std::vector<double>&)>& take_rates) {
    return {
        .lanes = assignment.lanes(),
        .poison_output =
            [this] { std::ranges::for_each(buffers_, &TransferBuffers::PoisonDestinations); },
        .find_fault = [this] { return Check(&TransferBuffers::FindFaultInDestinations); },
        .record = [&assignment, take_rates](
                      const std::vector<double>& micros) { take_rates(assignment.Rates(micros)); }};
  }

  // Notes the fault of each transfer, and returns the first.
  std::optional<std::string> Check(std::optional<std::string> (TransferBuffers::*find)()) {
    std::optional<std::string> first;
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
      faults_[i] = (buffers_[i].*find)();
      if (!first) first = faults_[i];
    }
    return first;
  }

  // Only the transfers that were wrong are blamed, so that one bad link can be named.
  [[nodiscard]] SamplingOutcome OutcomeFor(std::size_t result,
                                           const SamplingOutcome& outcome) const {
    if (outcome.outcome != Outcome::kWrong) return outcome;
    if (result >= faults_.size() || !faults_[result])
      return {Outcome::kSkipped, "a transfer of the same test was wrong"};
    return outcome.detail.ends_with(*faults_[result])
               ? outcome
               : SamplingOutcome{Outcome::kWrong, *faults_[result]};
  }

  [[nodiscard]] int MostSearched() const {
    if (settings_.most_searched > 0) return settings_.most_searched;
    int most = std::numeric_limits<int>::max();
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
      const auto sharing = std::ranges::count(test_.transfers, test_.transfers[i].executor_index,
                                              &Transfer::executor_index);
      most = std::min(most, buffers_[i].executor().compute_units / static_cast<int>(sharing));
    }
    return std::max(most, settings_.least_searched);
  }

  // Returns the count with the best total. These samples are not kept, because the best of many is
  // biased upwards.
  int Search(SamplingOutcome& outcome) {
    const Sampling brief{.warmups = 1,
                         .iterations = 3,
                         .sub_iterations = settings_.sampling.sub_iterations,
                         .always_validate = false};
    std::pair<double, int> best{0, settings_.least_searched};
    for (int count = settings_.least_searched;
         count <= MostSearched() && outcome.outcome == Outcome::kOk; ++count) {
      const LaneAssignment assignment(test_, settings_, buffers_, count, pool_);
      double total = 0;
      outcome = TakeSamples(
          WorkloadOf(assignment,
                     [&total](const std::vector<double>& rates) { total += rates.back(); }),
          brief);
      if (total > best.first) best = {total, count};
    }
    return best.second;
  }

  const TransferTest& test_;
  const TransferSettings& settings_;
  DevicePool& pool_;
  std::deque<TransferBuffers> buffers_;
  std::vector<std::optional<std::string>> faults_;
};

}  // namespace

void Measure(StepRun& step) {
  const auto& spec = step.spec<TransferSpec>();
  const CpuBinding binding(spec.settings.sampling.cpus);
  const TransferTest test = PlanTests(spec, step.site).at(step.index);
  if (test.is_on_network()) return MeasureOnNetwork(test, step);
  TestRun(test, spec.settings, step.site, step.pool).FillIn(step.results);
}

}  // namespace benchwatch::jobs::transfer
