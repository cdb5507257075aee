#include <algorithm>
#include <deque>

#include "core/jobspec/transfer_check.h"
#include "core/os/cpus.h"
#include "worker/jobs/transfer_rig.h"

namespace benchwatch::worker {
namespace {

void RequireMemory(const TransferTest& test, const TransferSettings& settings, const Site& site,
                   Bench& bench) {
  std::map<const Device*, std::size_t> needs;
  for (const Transfer& transfer : test.transfers) {
    for (const Buffer& buffer : BuffersOf(transfer))
      needs[&HolderOf(buffer, site.devices)] += transfer.bytes + settings.byte_offset;
  }
  for (const auto& [device, bytes] : needs) bench.RequireFree(*device, bytes, test.place);
}

// The transfers of a test, dealt out to lanes.
class Arrangement {
 public:
  // `searched_count` stands in for sub-executor counts that are being searched for.
  Arrangement(const TransferTest& test, const TransferSettings& settings,
              std::deque<TransferRig>& rigs, int searched_count, Bench& bench)
      : test_(test), settings_(settings), rigs_(rigs), bench_(bench) {
    std::map<std::pair<int, std::size_t>, std::vector<std::size_t>> kernels;
    for (std::size_t i = 0; i < rigs.size(); ++i) {
      const Transfer& transfer = test.transfers[i];
      if (transfer.executor == Executor::kCpu) AddThreads(i);
      if (transfer.executor == Executor::kEngine) AddEngine(i);
      if (transfer.executor == Executor::kKernel)
        kernels[{transfer.executor_index, settings.single_stream ? 0 : i}].push_back(i);
    }
    for (const auto& [key, members] : kernels) AddKernel(members, searched_count);
  }

  [[nodiscard]] const std::vector<Lane>& lanes() const { return lanes_; }

  // In GB/s: each transfer's rate and then, over the time of the slowest, their total.
  [[nodiscard]] std::vector<double> Rates(const std::vector<double>& lane_micros) const {
    std::vector<double> rates(rigs_.size() + 1);
    for (std::size_t lane = 0; lane < groups_.size(); ++lane) {
      const Group& group = groups_[lane];
      const std::vector<double> shares =
          group.kernel ? group.kernel->SharesOfTime() : std::vector{1.0};
      for (std::size_t i = 0; i < group.members.size(); ++i) {
        const double kilobytes = static_cast<double>(test_.transfers[group.members[i]].bytes) / 1e3;
        rates[group.members[i]] = kilobytes / (lane_micros[lane] * shares[i]);
        rates.back() += kilobytes / std::ranges::max(lane_micros);
      }
    }
    return rates;
  }

 private:
  // What one lane does.
  struct Group {
    std::vector<std::size_t> members;
    std::unique_ptr<Queue> queue;
    std::unique_ptr<TransferKernel> kernel;
  };

  void AddThreads(std::size_t member) {
    const TransferWork& work = rigs_[member].work();
    const std::vector<int>& chosen = settings_.sampling.cpus;
    groups_.push_back({{member}});
    lanes_.push_back({.work = [&work](int thread) { TransferSlice(work, SliceOf(work, thread)); },
                      .threads = work.sub_executors,
                      .cpus = chosen.empty()
                                  ? bench_.UsableCpusOfNode(test_.transfers[member].executor_index)
                                  : chosen});
  }

  void AddEngine(std::size_t member) {
    const TransferWork& work = rigs_[member].work();
    Queue* queue = AddGpuLane({member}, {}).queue.get();
    lanes_.back().work = [&work, queue](int /*thread*/) {
      queue->Copy(work.destinations[0], work.sources[0], work.floats * sizeof(float));
    };
  }

  void AddKernel(const std::vector<std::size_t>& members, int searched_count) {
    std::vector<TransferWork> works;
    for (const std::size_t member : members) {
      TransferWork& work = works.emplace_back(rigs_[member].work());
      if (work.sub_executors == kSearchedCount) work.sub_executors = searched_count;
    }
    Group& group = AddGpuLane(members, settings_.cu_mask);
    group.kernel = group.queue->Prepare(works, test_.kernel);
    lanes_.back().work = [kernel = group.kernel.get()](int /*thread*/) { kernel->Launch(); };
  }

  Group& AddGpuLane(const std::vector<std::size_t>& members, const std::vector<int>& cu_mask) {
    const Device& gpu = rigs_[members.front()].executor();
    groups_.push_back({members, bench_.NewQueue(gpu, cu_mask)});
    const bool needs_host = std::ranges::any_of(
        members, [this](std::size_t member) { return rigs_[member].needs_host(); });
    lanes_.push_back({.queue = groups_.back().queue.get(),
                      .backend = gpu.backend,
                      .gated = settings_.event_timing && !needs_host,
                      .cpus = settings_.sampling.cpus});
    return groups_.back();
  }

  const TransferTest& test_;
  const TransferSettings& settings_;
  std::deque<TransferRig>& rigs_;
  Bench& bench_;
  std::vector<Group> groups_;
  std::vector<Lane> lanes_;
};

// One test, from its buffers to its results.
class TestRun {
 public:
  TestRun(const TransferTest& test, const TransferSettings& settings, const Site& site,
          Bench& bench)
      : test_(test), settings_(settings), bench_(bench), faults_(test.transfers.size()) {
    RequireMemory(test, settings, site, bench);
    for (const Transfer& transfer : test.transfers)
      rigs_.emplace_back(transfer, settings, site.devices, bench);
  }

  void FillIn(std::span<Measurement> results) {
    Verdict verdict;
    if (const auto fault =
            settings_.validate_source ? Check(&TransferRig::FindFaultInSources) : std::nullopt) {
      verdict = {Outcome::kWrong, *fault};
    }
    const bool searches = test_.transfers.front().sub_executors == kSearchedCount;
    const int count = searches ? Search(verdict) : 1;

    const Arrangement arrangement(test_, settings_, rigs_, count, bench_);
    const Trial trial = TrialOf(arrangement, [results](const std::vector<double>& rates) {
      for (std::size_t i = 0; i < results.size(); ++i) results[i].samples.push_back(rates[i]);
    });
    if (verdict.outcome == Outcome::kOk) verdict = TakeSamples(trial, settings_.sampling);

    std::vector<const Device*> executors;
    for (std::size_t i = 0; i < results.size(); ++i) {
      executors.push_back(&rigs_[i % rigs_.size()].executor());
      VerdictFor(i, verdict).ApplyTo(results[i]);
      if (searches) results[i].telemetry["best_sub_executors"] = count;
    }
    bench_.Observe(trial, executors, results);
  }

 private:
  Trial TrialOf(const Arrangement& arrangement,
                const std::function<void(const std::vector<double>&)>& take_rates) {
    return {
        .lanes = arrangement.lanes(),
        .spoil_output = [this] { std::ranges::for_each(rigs_, &TransferRig::SpoilDestinations); },
        .find_fault = [this] { return Check(&TransferRig::FindFaultInDestinations); },
        .record =
            [&arrangement, take_rates](const std::vector<double>& micros) {
              take_rates(arrangement.Rates(micros));
            }};
  }

  // Notes the fault of each transfer, and returns the first.
  std::optional<std::string> Check(std::optional<std::string> (TransferRig::*find)()) {
    std::optional<std::string> first;
    for (std::size_t i = 0; i < rigs_.size(); ++i) {
      faults_[i] = (rigs_[i].*find)();
      if (!first) first = faults_[i];
    }
    return first;
  }

  // Only the transfers that were wrong are blamed, so that one bad link can be named.
  [[nodiscard]] Verdict VerdictFor(std::size_t result, const Verdict& verdict) const {
    if (verdict.outcome != Outcome::kWrong) return verdict;
    if (result >= faults_.size() || !faults_[result])
      return {Outcome::kSkipped, "a transfer of the same test was wrong"};
    return verdict.detail.ends_with(*faults_[result]) ? verdict
                                                      : Verdict{Outcome::kWrong, *faults_[result]};
  }

  [[nodiscard]] int MostSearched() const {
    if (settings_.most_searched > 0) return settings_.most_searched;
    int most = std::numeric_limits<int>::max();
    for (std::size_t i = 0; i < rigs_.size(); ++i) {
      const auto sharing = std::ranges::count(test_.transfers, test_.transfers[i].executor_index,
                                              &Transfer::executor_index);
      most = std::min(most, rigs_[i].executor().compute_units / static_cast<int>(sharing));
    }
    return std::max(most, settings_.least_searched);
  }

  // The count with the best total. Its trials are not kept: the best of many is partly luck.
  int Search(Verdict& verdict) {
    const Sampling brief{.warmups = 1,
                         .iterations = 3,
                         .sub_iterations = settings_.sampling.sub_iterations,
                         .always_validate = false};
    std::pair<double, int> best{0, settings_.least_searched};
    for (int count = settings_.least_searched;
         count <= MostSearched() && verdict.outcome == Outcome::kOk; ++count) {
      const Arrangement arrangement(test_, settings_, rigs_, count, bench_);
      double total = 0;
      verdict = TakeSamples(
          TrialOf(arrangement,
                  [&total](const std::vector<double>& rates) { total += rates.back(); }),
          brief);
      if (total > best.first) best = {total, count};
    }
    return best.second;
  }

  const TransferTest& test_;
  const TransferSettings& settings_;
  Bench& bench_;
  std::deque<TransferRig> rigs_;
  std::vector<std::optional<std::string>> faults_;
};

}  // namespace

void Measure(const TransferSpec& spec, const Site& site, std::size_t step, Bench& bench,
             std::span<Measurement> results) {
  const CpuBinding binding(spec.settings.sampling.cpus);
  const TransferTest test = PlanTests(spec, site).at(step);
  TestRun(test, spec.settings, site, bench).FillIn(results);
}

}  // namespace benchwatch::worker
