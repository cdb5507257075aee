#include "jobs/transfer/run/network_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "core/base/digest.h"
#include "core/base/text.h"
#include "jobs/common/nics.h"
#include "jobs/common/run/rendezvous.h"
#include "jobs/transfer/run/lanes.h"
#include "jobs/transfer/run/nic_transfers.h"

namespace benchwatch::jobs::transfer {
namespace {

using FaultFinder = std::optional<std::string> (TransferBuffers::*)();

// One rank's transfers that need no NIC.
class LocalTransfers {
 public:
  LocalTransfers(const TransferTest& test, const TransferSettings& settings, const Machine& machine,
                 DevicePool& pool)
      : settings_(settings), machine_(machine), pool_(pool), own_{.kernel = test.kernel} {
    for (std::uint32_t position = 0; position < test.transfers.size(); ++position) {
      const Transfer& transfer = test.transfers[position];
      if (IsNic(transfer.executor) || transfer.executor_rank != machine.rank) continue;
      positions_.push_back(position);
      own_.transfers.push_back(transfer);
      buffers_.emplace_back(transfer, settings, machine.devices, pool, machine.rank);
    }
    lanes_.emplace(own_, settings, buffers_, /*searched_count=*/1, pool);
    // A first call may load code, and must not be gated.
    RunUntimed({.lanes = lanes_->lanes()});
  }

  void Describe(RankTransfers& own) {
    std::vector<const Device*> executors;
    executors.reserve(buffers_.size());
    for (const TransferBuffers& buffers : buffers_) executors.push_back(&buffers.executor());
    std::vector<Measurement> described(executors.size());
    pool_.RecordTelemetry({}, executors, described);
    for (std::size_t i = 0; i < positions_.size(); ++i) {
      RankTransfers::End& entry = (*own.mutable_sources())[positions_[i]];
      entry.set_name(NameOfEnd(own_.transfers[i], End::kSource, machine_));
      entry.mutable_environment()->insert(described[i].environment.begin(),
                                          described[i].environment.end());
    }
  }

  void Poison() { std::ranges::for_each(buffers_, &TransferBuffers::PoisonDestinations); }

  // Does one iteration on another thread, and gives the times.
  std::future<RankTransfers> Start() {
    return std::async(buffers_.empty() ? std::launch::deferred : std::launch::async,
                      [this] { return buffers_.empty() ? RankTransfers() : TimeOnce(); });
  }

  void Check(FaultFinder find, RankTransfers& own) {
    for (std::size_t i = 0; i < positions_.size(); ++i) {
      if (const auto fault = (buffers_[i].*find)()) (*own.mutable_faults())[positions_[i]] = *fault;
    }
  }

 private:
  RankTransfers TimeOnce() {
    std::vector<double> rates;
    const SamplingOutcome outcome = TakeSamples(
        {.lanes = lanes_->lanes(),
         .poison_output = [] {},
         .find_fault = [] { return std::nullopt; },
         .record = [&](const std::vector<double>& micros) { rates = lanes_->Rates(micros); }},
        {.warmups = 0, .iterations = 1, .sub_iterations = settings_.sampling.sub_iterations});
    if (outcome.outcome != Outcome::kOk) throw Error({outcome.detail});
    RankTransfers times;
    for (std::size_t i = 0; i < positions_.size(); ++i)
      (*times.mutable_micros())[positions_[i]] =
          static_cast<double>(own_.transfers[i].bytes) / 1e3 / rates[i];
    return times;
  }

  const TransferSettings& settings_;
  const Machine& machine_;
  DevicePool& pool_;
  TransferTest own_;
  std::vector<std::uint32_t> positions_;  // Of those transfers in the whole test.
  std::deque<TransferBuffers> buffers_;
  std::optional<LaneAssignment> lanes_;
};

// Joins what the ranks say. The times that several of them have spent on a transfer add up.
std::string JoinRankTransfers(const std::vector<std::string>& parts) {
  RankTransfers all;
  for (const std::string& bytes : parts) {
    RankTransfers part;
    part.ParseFromString(bytes);
    for (const auto& [position, micros] : part.micros())
      (*all.mutable_micros())[position] += micros;
    part.clear_micros();
    all.MergeFrom(part);
  }
  return all.SerializeAsString();
}

// Keeps the ranks in step, iteration by iteration.
class NetworkTestRun {
 public:
  NetworkTestRun(const TransferTest& test, StepRun& step, Rendezvous& meeting)
      : test_(test),
        step_(step),
        meeting_(meeting),
        settings_(step.spec<TransferSpec>().settings),
        machine_(MachineOf(step.spec<TransferSpec>(), step.site)),
        local_(test, settings_, machine_, step.pool),
        nics_(test, settings_, machine_, step.pool) {}

  void Run() {
    Connect();
    if (settings_.validate_source) {
      RankTransfers own;
      Check(&TransferBuffers::FindFaultInSources, own);
      if (BlameWrongTransfers(Share(own), "")) return;
    }
    const Sampling& sampling = settings_.sampling;
    for (int i = 0; i < sampling.warmups; ++i) Share(Iterate(/*checked=*/false));

    const auto start = std::chrono::steady_clock::now();
    bool is_last = sampling.iterations == 1;
    for (int number = 1;; ++number) {
      RankTransfers own = Iterate(is_last || sampling.always_validate);
      own.set_next_is_last(
          number + 1 == sampling.iterations ||
          (sampling.duration && std::chrono::steady_clock::now() - start >= *sampling.duration));
      const RankTransfers all = Share(own);
      if (BlameWrongTransfers(all, fmt::format("iteration {}: ", number))) return;
      Record(all);
      if (std::exchange(is_last, all.next_is_last())) return;
    }
  }

 private:
  RankTransfers Share(const RankTransfers& own) {
    RankTransfers all;
    all.ParseFromString(meeting_.Combine(own.SerializeAsString(), JoinRankTransfers));
    return all;
  }

  void Connect() {
    RankTransfers own;
    local_.Describe(own);
    nics_.Describe(own);
    nics_.Connect(Share(own), own);
    RankTransfers all = Share(own);
    for (std::uint32_t position = 0; position < test_.transfers.size(); ++position) {
      DescribeResult(test_.transfers[position], (*all.mutable_sources())[position],
                     (*all.mutable_destinations())[position], step_.results[position]);
    }
  }

  void DescribeResult(const Transfer& transfer, const RankTransfers::End& source,
                      const RankTransfers::End& destination, Measurement& result) const {
    result.environment.insert(source.environment().begin(), source.environment().end());
    for (const auto& [name, value] : destination.environment()) {
      const auto [entry, is_new] = result.environment.emplace(name, value);
      if (!is_new && entry->second != value)
        entry->second =
            fmt::format("{} at the source, {} at the destination", entry->second, value);
    }
    if (test_.ranks == 1) return;
    const auto on_host = [this](int rank, const std::string& name) {
      return fmt::format("{}/{}", meeting_.HostOf(rank), name);
    };
    result.key.device =
        IsNic(transfer.executor)
            ? DeviceOfEnds(on_host(transfer.sources.front().rank, source.name()),
                           on_host(transfer.destinations.front().rank, destination.name()))
            : on_host(transfer.executor_rank, source.name());
  }

  RankTransfers Iterate(bool checked) {
    RankTransfers own;
    local_.Poison();
    nics_.Prepare(own);
    meeting_.Barrier();
    std::future<RankTransfers> local_times = local_.Start();
    nics_.Move([this] { CheckTime(); }, own);
    own.MergeFrom(local_times.get());
    nics_.Deliver(own);
    if (checked) Check(&TransferBuffers::FindFaultInDestinations, own);
    return own;
  }

  void CheckTime() {
    meeting_.Check();
    if (test_.ranks == 1 && std::chrono::steady_clock::now() > step_.deadline)
      throw RankFailure(Outcome::kTimeout, {"the NICs have not moved the data in time"}, true);
  }

  void Check(FaultFinder find, RankTransfers& own) {
    local_.Check(find, own);
    nics_.Check(find, own);
  }

  // Only the transfers that were wrong are blamed, so that one bad link can be named.
  bool BlameWrongTransfers(const RankTransfers& all, const std::string& when) {
    if (all.faults().empty()) return false;
    for (std::uint32_t position = 0; position < step_.results.size(); ++position) {
      const SamplingOutcome outcome =
          all.faults().contains(position)
              ? SamplingOutcome{Outcome::kWrong, when + all.faults().at(position)}
              : SamplingOutcome{Outcome::kSkipped, "a transfer of the same test was wrong"};
      outcome.ApplyTo(step_.results[position]);
    }
    return true;
  }

  void Record(const RankTransfers& all) {
    double kilobytes = 0;
    double slowest = 0;
    for (std::uint32_t position = 0; position < test_.transfers.size(); ++position) {
      const double own_kilobytes = static_cast<double>(test_.transfers[position].bytes) / 1e3;
      step_.results[position].samples.push_back(own_kilobytes / all.micros().at(position));
      kilobytes += own_kilobytes;
      slowest = std::max(slowest, all.micros().at(position));
    }
    if (test_.transfers.size() > 1) step_.results.back().samples.push_back(kilobytes / slowest);
  }

  const TransferTest& test_;
  StepRun& step_;
  Rendezvous& meeting_;
  const TransferSettings& settings_;
  Machine machine_;
  LocalTransfers local_;
  NicTransfers nics_;
};

// What all ranks must have in common.
TextMap TermsOfTest(const TransferTest& test, const StepRun& step) {
  const TransferSettings& settings = step.spec<TransferSpec>().settings;
  std::string text;
  for (const Measurement& result : step.results) {
    for (const auto& [name, value] : result.key.params) text += fmt::format("{}={}\n", name, value);
  }
  return {{"job", step.job.kind},
          {"test", std::to_string(step.index + 1)},
          {"transfers", fmt::format("{} #{}", test.transfers.size(), Sha256(text).substr(0, 8))},
          {"iterations", std::to_string(settings.sampling.iterations)},
          {"warmups", std::to_string(settings.sampling.warmups)},
          {"validate_source", settings.validate_source ? "1" : "0"}};
}

// Ranks that have not met for one test would be waited for again in each later one.
struct FailedMeeting {
  std::optional<RankFailure> failure;

  static std::unique_ptr<FailedMeeting> Make(const std::string& /*backend*/, Queue& /*queue*/) {
    return std::make_unique<FailedMeeting>();
  }
};

void RunWithRanks(const TransferTest& test, StepRun& step) {
  const auto& spec = step.spec<TransferSpec>();
  std::optional<RankFailure>& earlier =
      step.pool.LibraryOf(step.site.device, FailedMeeting::Make)->failure;
  if (earlier) throw RankFailure(*earlier);
  std::optional<Rendezvous> meeting;
  try {
    meeting.emplace(spec.ranks, TermsOfTest(test, step), step.deadline);
  } catch (const RankFailure& failure) {
    earlier = failure;
    throw;
  }
  try {
    RequireFreeMemory(test, spec.settings, step.site.devices, step.pool, spec.ranks.rank);
    NetworkTestRun(test, step, *meeting).Run();
  } catch (const RankFailure&) {
    throw;
  } catch (const std::exception& error) {
    if (test.ranks == 1) throw;
    meeting->Fail(OneLine(error));
  }
}

}  // namespace

void MeasureOnNetwork(const TransferTest& test, StepRun& step) {
  try {
    RunWithRanks(test, step);
  } catch (const RankFailure& failure) {
    const SamplingOutcome outcome{failure.OutcomeAt(step.spec<TransferSpec>().ranks.rank),
                                  OneLine(failure)};
    for (Measurement& result : step.results) outcome.ApplyTo(result);
  }
}

}  // namespace benchwatch::jobs::transfer
