#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <memory>
#include <optional>
#include <set>
#include <thread>

#include "core/analysis/statistics.h"
#include "core/base/collect.h"
#include "core/base/lookup.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/base/units.h"
#include "core/model/wording/series_names.h"
#include "core/os/environment.h"
#include "jobs/collective/kind.h"
#include "jobs/collective/run/communicator.h"
#include "jobs/collective/run/round_report.h"
#include "jobs/common/run/rendezvous.h"
#include "jobs/common/run/step_run.h"

namespace benchwatch::jobs::collective {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

// The library needs longer to queue an operation than a kernel's launch takes.
constexpr Duration kShortestGate = 1ms;
constexpr Duration kLongestWaitAtGate = 512ms;

// What must be equal in all processes, or they would wait for each other in different operations.
TextMap TermsOf(const CollectiveSpec& spec, std::size_t gpus) {
  const auto name_of = [](Operation one) { return std::string(NameOf(one, kOperationNames)); };
  const TextMap settings = NcclSettings();
  return {{"operation", Join(Collect(spec.operations, name_of), ",")},
          {"size", Join(Collect(spec.sizes, FormatSize), ",")},
          {"GPUs", std::to_string(gpus)},
          {"iterations", std::to_string(spec.sampling.iterations)},
          {"warmups", std::to_string(spec.sampling.warmups)},
          {"sub_iterations", std::to_string(spec.sampling.sub_iterations)},
          {"NCCL_ALGO", TextOr(settings, "NCCL_ALGO")},
          {"NCCL_PROTO", TextOr(settings, "NCCL_PROTO")}};
}

// The kinds of link between the GPUs, with PCIe first. Empty if one of them is not known.
std::string LinksAmong(const std::vector<Device>& gpus, DevicePool& pool) {
  std::set<std::string> kinds;
  for (std::size_t i = 0; i + 1 < gpus.size(); ++i) {
    Sensors* sensors = pool.SensorsOf(gpus[i]);
    for (std::size_t j = i + 1; j < gpus.size(); ++j)
      kinds.insert(sensors != nullptr ? sensors->LinkTo(gpus[j].pci_address) : "");
  }
  std::vector<std::string> listed(kinds.begin(), kinds.end());
  std::ranges::stable_partition(listed,
                                [](const std::string& kind) { return kind.starts_with("pcie"); });
  return kinds.contains("") ? "" : Join(listed, " and ");
}

// What one process tells the others before they join.
struct Introduction {
  std::string library;
  std::string machine;  // As the library tells machines apart.
  std::vector<std::string> gpu_ids;
  std::string unique_id;  // Only from rank 0.

  [[nodiscard]] std::string Encode() const {
    return PackStrings({library, machine, PackStrings(gpu_ids), unique_id});
  }
  static Introduction Decode(const std::string& encoded) {
    const std::vector<std::string> fields = UnpackStrings(encoded);
    return {fields.at(0), fields.at(1), UnpackStrings(fields.at(2)), fields.at(3)};
  }
};

// This process's part in one step.
class CollectiveRun {
 public:
  explicit CollectiveRun(StepRun& step)
      : step_(step),
        spec_(step.spec<CollectiveSpec>()),
        gpus_(spec_.GpusAt(step.site)),
        exchanges_(spec_.Exchanges(gpus_.size())),
        communicator_(std::make_shared<Communicator>(
            step.pool, gpus_, spec_.ranks.rank * static_cast<int>(gpus_.size()),
            exchanges_.front().ranks)) {}

  void Run() {
    try {
      MeasureAll();
    } catch (const RankFailure& failure) {
      Abandon(failure.OutcomeAt(spec_.ranks.rank), OneLine(failure));
    } catch (const InputError&) {
      throw;
    } catch (const std::exception& error) {
      Abandon(Outcome::kFailed, OneLine(error) + step_.pool.DescribeFaults());
    }
    for (Measurement& result : step_.results) result.environment = environment_;
  }

 private:
  void MeasureAll() {
    DescribeSettings();
    meeting_.emplace(spec_.ranks, TermsOf(spec_, gpus_.size()), step_.deadline);
    Connect();
    for (; measured_ < exchanges_.size(); ++measured_)
      MeasureOne(exchanges_[measured_], step_.results[measured_]);
    meeting_->Barrier();
    // Each process may now end, so the others are no longer watched.
    Supervised([](Communicator& own) { own.Leave(); }, /*is_leaving=*/true);
  }

  [[nodiscard]] Duration TimeLeft() const {
    return std::chrono::floor<Duration>(step_.deadline - Steady::now());
  }

  // The results so far are kept. A GPU may still be waiting for a rank that will never come.
  void Abandon(Outcome outcome, const std::string& detail) {
    for (Measurement& result : step_.results.subspan(measured_))
      SamplingOutcome{outcome, detail}.ApplyTo(result);
    step_.abandoned_work = communicator_;
  }

  // Among several processes, `work` runs on a thread of its own while this one watches the others.
  // That thread is left behind after a failure, so `work` must refer to nothing but its argument.
  template <typename Work>
  std::invoke_result_t<Work, Communicator&> Supervised(const Work& work, bool is_leaving = false) {
    if (spec_.ranks.count == 1) return work(*communicator_);
    std::packaged_task<std::invoke_result_t<Work, Communicator&>()> task(
        [work, own = communicator_.get()] { return work(*own); });
    auto done = task.get_future();
    std::thread(std::move(task)).detach();
    try {
      if (is_leaving &&
          done.wait_for(std::min<Duration>(TimeLeft(), 10s)) != std::future_status::ready)
        throw Error({"the library did not end"});
      while (done.wait_for(20ms) != std::future_status::ready) {
        meeting_->Check();
        communicator_->CheckForErrors();
      }
      return done.get();
    } catch (const RankFailure&) {
      throw;
    } catch (const std::exception& error) {
      const auto short_id = [](const Device& gpu) { return ShortDevice(gpu.id); };
      meeting_->Fail(fmt::format("{}: {}", Join(Collect(gpus_, short_id), ", "), OneLine(error)));
    }
  }

  void DescribeSettings() {
    environment_ = NcclSettings();
    // A new name in the environment is no evidence by itself, so this shows that one has been set.
    const auto names = Collect(environment_, [](const auto& setting) { return setting.first; });
    environment_["nccl_settings"] = names.empty() ? "none" : Join(names, " ");
    const std::string link = spec_.ranks.count == 1 ? LinksAmong(gpus_, step_.pool) : "";
    if (!link.empty()) environment_["link"] = link;
  }

  void Connect() {
    const std::string unique_id =
        Supervised([bytes = std::ranges::max(spec_.sizes), place = spec_.given.PlaceOf("size"),
                    is_first = spec_.ranks.rank == 0](Communicator& own) {
          own.Open(bytes, place);
          return is_first ? own.NewId() : std::string();
        });
    const Nccl& library = communicator_->library();
    environment_[Lower(library.name())] = library.version();
    Measurement described;
    step_.pool.RecordTelemetry({}, {&gpus_.front()}, {&described, 1});
    environment_["runtime"] = TextOr(described.environment, "runtime");

    const Introduction mine{library.Description(),
                            EnvironmentVariable("NCCL_HOSTID").value_or(HostName()),
                            spec_.OtherGpus(step_.site), unique_id};
    const std::vector<Introduction> all =
        Collect(meeting_->AllGather(mine.Encode()), Introduction::Decode);
    NameRanks(all);
    RequireFit(mine, all);
    // No process enters the library unless all of them will.
    meeting_->Barrier();
    Supervised([id = all.front().unique_id](Communicator& own) { own.Join(id); });
  }

  void NameRanks(const std::vector<Introduction>& all) {
    constexpr std::size_t kLongestHostList = 8192;
    std::set<std::string> hosts;
    for (int rank = 0; rank < spec_.ranks.count; ++rank) {
      hosts.insert(meeting_->HostOf(rank));
      for (const std::string& id : all.at(rank).gpu_ids) {
        // Under a launcher, users know a GPU by the rank of its process.
        const int number = spec_.ranks.count > 1 ? rank : static_cast<int>(names_.size());
        names_.push_back(
            fmt::format("rank {} on {} ({})", number, meeting_->HostOf(rank), ShortDevice(id)));
      }
    }
    if (hosts.size() < 2) return;
    environment_["hosts"] = Shortened(Join({hosts.begin(), hosts.end()}, ","), kLongestHostList);
  }

  void RequireFit(const Introduction& mine, const std::vector<Introduction>& all) {
    if (mine.library != all.front().library) {
      meeting_->Fail(fmt::format("it has {}, and rank 0 has {}; install the same on every machine",
                                 mine.library, all.front().library));
    }
    for (int rank = 0; rank < spec_.ranks.rank; ++rank) {
      const auto shared = std::ranges::find_first_of(mine.gpu_ids, all[rank].gpu_ids);
      if (all[rank].machine != mine.machine || shared == mine.gpu_ids.end()) continue;
      meeting_->Fail(fmt::format("rank {} uses {} too; start at most one rank for each GPU", rank,
                                 ShortDevice(*shared)));
    }
  }

  void MeasureOne(const Exchange& exchange, Measurement& result) {
    const SamplingOutcome outcome = TakeRounds(exchange, result.samples);
    if (outcome.outcome == Outcome::kWrong) {
      // The telemetry is read all the same, but nothing more may take this outcome away.
      outcome.ApplyTo(result);
      return step_.sample_gpus();
    }
    const int repeats = spec_.sampling.sub_iterations;
    Supervised([exchange, repeats](Communicator& own) { own.Start(exchange, repeats); });
    step_.sample_gpus();
    Supervised([](Communicator& own) { own.Finish(); });
    outcome.ApplyTo(result);
    if (result.samples.empty()) return;
    result.telemetry["algbw"] = exchange.AlgorithmBandwidth(Median(result.samples));
    result.telemetry["busbw"] = exchange.BusBandwidth(Median(result.samples));
    if (exchange.ranks == 1) result.detail = "there is only one GPU, so no link was measured";
  }

  // This is TakeSamples for several processes, which must all take each decision alike.
  SamplingOutcome TakeRounds(const Exchange& exchange, std::vector<double>& samples) {
    const Sampling& sampling = spec_.sampling;
    // The first operation makes connections, so there is one even without warm-ups.
    Supervised([exchange, warmups = std::max(1, sampling.warmups)](Communicator& own) {
      own.Start(exchange, warmups);
      own.Finish();
    });
    // A slow network gives fewer samples, rather than a timeout.
    const auto shares = static_cast<int>(exchanges_.size() - measured_) + 2;
    const Steady::time_point end = Steady::now() + sampling.duration.value_or(TimeLeft() / shares);
    while (true) {
      const RoundReport report = Round(exchange, end);
      if (const std::string faults = report.DescribeFaults(exchange.ranks); !faults.empty())
        return {Outcome::kWrong, fmt::format("iteration {}: {}", samples.size() + 1, faults)};
      if (!report.is_late) {
        // No clock resolves less, and a rate needs a time above zero.
        samples.push_back(std::max(report.micros, 1e-3));
        if (report.is_out_of_time || std::ssize(samples) == sampling.iterations) return {};
      } else if (gate_ < kLongestWaitAtGate) {
        gate_ *= 2;
      } else {
        return {Outcome::kDisturbed,
                "a host could not queue one iteration within " + FormatDuration(gate_)};
      }
    }
  }

  RoundReport Round(const Exchange& exchange, Steady::time_point end) {
    const Iteration iteration = Supervised(
        [exchange, round = ++rounds_, gate = gate_, repeats = spec_.sampling.sub_iterations](
            Communicator& own) { return own.Iterate(exchange, round, gate, repeats); });
    RoundReport mine = RoundReport::Of(iteration, names_);
    mine.is_out_of_time = Steady::now() >= end;
    return RoundReport::Decode(meeting_->Combine(
        mine.Encode(),
        [](const std::vector<std::string>& parts) { return RoundReport::OfAll(parts).Encode(); }));
  }

  StepRun& step_;
  const CollectiveSpec& spec_;
  std::vector<Device> gpus_;
  std::vector<Exchange> exchanges_;
  std::shared_ptr<Communicator> communicator_;
  std::optional<Rendezvous> meeting_;
  std::vector<std::string> names_;  // Of the library's ranks.
  TextMap environment_;
  std::size_t measured_ = 0;  // How many results are complete.
  int rounds_ = 0;
  Duration gate_ = kShortestGate;
};

}  // namespace

void Measure(StepRun& step) {
  const CpuBinding binding(step.spec<CollectiveSpec>().sampling.cpus);
  CollectiveRun(step).Run();
}

}  // namespace benchwatch::jobs::collective
