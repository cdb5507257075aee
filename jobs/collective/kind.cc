#include "jobs/collective/kind.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/job/assignment.h"
#include "core/model/hardware/device_link.h"
#include "jobs/common/gpu_group.h"

namespace benchwatch::jobs::collective {
namespace {

// Raise this whenever the work or its timing changes: results then start a new series.
constexpr const char* kMethod = "1";

constexpr std::uint64_t kDefaultSize = 256U << 20U;

// The expected sums are exact, and differ enough to show a fault, for this many GPUs.
constexpr std::size_t kMostGpus = 65'535;

Sampling DefaultSampling() { return {.iterations = 20, .sub_iterations = 5}; }

std::vector<std::string> ListedWords(const Settings& settings, const char* key) {
  std::vector<std::string> words;
  for (const std::string& item : Split(Join(settings.List(key), ","), ","))
    words.emplace_back(Trim(item));
  if (words.empty() && settings.Has(key))
    throw settings.Mistake(key, {"this list is empty", "fill it in, or leave it out"});
  return words;
}

template <typename Item>
void AddUnlessListed(Item item, std::vector<Item>& items) {
  if (std::ranges::count(items, item) == 0) items.push_back(item);
}

// nccl-tests writes "all_reduce" and "alltoall", and NCCL "AllReduce".
std::string LettersOf(std::string_view name) { return Join(Split(Lower(name), "-_ "), ""); }

std::vector<Operation> ReadOperations(const Settings& settings) {
  std::vector<Operation> operations;
  for (const std::string& word : ListedWords(settings, "operation")) {
    bool is_known = false;
    for (std::size_t i = 0; i < kOperationNames.size(); ++i) {
      if (Lower(word) != "all" && LettersOf(word) != LettersOf(kOperationNames[i])) continue;
      AddUnlessListed(static_cast<Operation>(i + 1), operations);
      is_known = true;
    }
    if (is_known) continue;
    throw settings.Mistake("operation",
                           {fmt::format("\"{}\" is not an operation", word),
                            Suggest(word, {kOperationNames.begin(), kOperationNames.end()})});
  }
  return operations.empty() ? std::vector{Operation::kAllReduce} : operations;
}

std::vector<std::uint64_t> ReadSizes(const Settings& settings) {
  std::vector<std::uint64_t> sizes;
  for (const std::string& word : ListedWords(settings, "size")) {
    const std::uint64_t size = ParseSize(word).value_or(0);
    if (size == 0 || size % sizeof(float) != 0) {
      throw settings.Mistake("size",
                             {fmt::format("\"{}\" is not a size that is a multiple of 4", word),
                              "write bytes, or K, M or G in powers of 1024, such as 8,1M,256M"});
    }
    AddUnlessListed(size, sizes);
  }
  return sizes.empty() ? std::vector{kDefaultSize} : sizes;
}

std::vector<std::string> ReadGpuNames(const Settings& settings) {
  if (ListedWords(settings, "gpus") == std::vector<std::string>{"all"}) return {"gpu"};
  std::vector<std::string> names = ReadDeviceNames(settings, "gpus");
  if (std::ranges::count(names, kCpuDevice) > 0)
    throw settings.Mistake("gpus", {"this job needs GPUs", "list their numbers, or write all"});
  return names;
}

// A fault between machines is not that of rank 0's card, so such a result names no device.
std::string DeviceOfResult(const std::vector<std::string>& ids, const Ranks& ranks) {
  constexpr std::size_t kMostNamed = 16;
  return ranks.count > 1 || ids.size() > kMostNamed ? "" : DeviceLink{ids}.ToString();
}

std::string BandwidthNote(const Measurement& result, double /*median*/) {
  if (!result.telemetry.contains("busbw")) return "";
  return fmt::format("algbw {}, busbw {} GB/s", FormatValue(result.telemetry.at("algbw")),
                     FormatValue(result.telemetry.at("busbw")));
}

}  // namespace

JobKind Kind() {
  return {
      .name = "collective",
      .summary = "Time and verify NCCL or RCCL operations, here or as one rank of a launcher",
      .examples = {"all-reduce", "all --size 1M,256M", "all-to-all --gpus 0,1,2,3"},
      .keys = WithRankKeys(WithSamplingKeys(
          {{.name = "operation",
            .value = "OPERATION",
            .help = "all-reduce, all-gather, reduce-scatter, all-to-all, broadcast; a list, "
                    "or all",
            .is_argument = true},
           {"size", "LIST", "Bytes in each GPU's larger buffer, as in nccl-tests (256M)"},
           {"gpus", "LIST", "GPUs by number or id, or all (all; under a launcher, one each)"}})),
      .read = ReadSpec<CollectiveSpec>,
      .check_for_fleet = RefuseRankKeys};
}

CollectiveSpec::CollectiveSpec(const Settings& settings)
    : operations(ReadOperations(settings)),
      sizes(ReadSizes(settings)),
      gpu_names(ReadGpuNames(settings)),
      sampling(ReadSampling(settings, DefaultSampling())),
      ranks(ReadRanks(settings)),
      given(settings) {}

Claims CollectiveSpec::claims() const {
  // The library keeps threads and memory, and after a failure may be stuck on a GPU.
  return {.devices = DeviceUse::kNamesItsOwn, .worker = WorkerUse::kOwn, .gpus_as_one = true};
}

Duration CollectiveSpec::length() const {
  return sampling.duration.value_or(Duration()) * std::ssize(operations) * std::ssize(sizes);
}

bool CollectiveSpec::Uses(const std::string& key, const Site& /*site*/) const {
  return key != "rendezvous" || ranks.count > 1;
}

std::vector<Device> CollectiveSpec::GpusAt(const Site& site) const {
  const bool names_each = !gpu_names.empty() && std::ranges::count(gpu_names, "gpu") == 0;
  const std::vector<Device> chosen =
      names_each ? SelectDevices(gpu_names, site.devices) : site.devices;
  std::vector<Device> gpus = LargestGpuGroup(chosen);
  for (const Device& device : chosen) {
    if (!names_each || std::ranges::count(gpus, device) > 0) continue;
    throw given.Mistake(
        "gpus", {device.usable() ? "these GPUs cannot work together" : DescribeDevice(device),
                 "name whole GPUs of one vendor; `benchwatch doctor` lists them"});
  }
  if (gpus.empty()) {
    throw InputError("collective",
                     {"this job needs a whole GPU, and there is none that can be measured",
                      "run it on a machine that has one; a MIG instance will not do"});
  }
  // A launcher either shows each rank its own GPU, or shows every rank all of the machine's.
  if (ranks.count > 1 && gpu_names.empty()) return {gpus[ranks.local_rank % gpus.size()]};
  return gpus;
}

std::vector<std::string> CollectiveSpec::OtherGpus(const Site& site) const {
  return Collect(GpusAt(site), [](const Device& gpu) { return gpu.id; });
}

std::vector<Exchange> CollectiveSpec::Exchanges(std::size_t gpus) const {
  std::vector<Exchange> exchanges;
  for (const Operation operation : operations) {
    for (const std::uint64_t size : sizes)
      exchanges.push_back({operation, size, static_cast<int>(gpus) * ranks.count});
  }
  return exchanges;
}

std::vector<Step> CollectiveSpec::Steps(const Site& site) const {
  const std::vector<Device> gpus = GpusAt(site);
  if (gpus.size() * ranks.count > kMostGpus)
    throw given.Mistake("ranks", {fmt::format("this is over {} GPUs", kMostGpus), "use fewer"});
  for (const Device& gpu : gpus)
    CheckFits(2 * static_cast<double>(std::ranges::max(sizes)), gpu, given.PlaceOf("size"));
  TextMap params{{"method", kMethod}};
  AddSamplingParams(sampling, params, DefaultSampling());
  if (ranks.count > 1 && ranks.machines > 0) params["nodes"] = std::to_string(ranks.machines);
  const std::string device = DeviceOfResult(OtherGpus(site), ranks);

  // All results share one step, because starting the library takes seconds.
  Step step{.note = BandwidthNote};
  for (const Exchange& exchange : Exchanges(gpus.size())) {
    params["operation"] = NameOf(exchange.operation, kOperationNames);
    params["size"] = FormatSize(exchange.size);
    params["ranks"] = std::to_string(exchange.ranks);
    if (exchange.count() == 0) {
      throw given.Mistake("size", {fmt::format("{} bytes are too few for {} among {} GPUs",
                                               exchange.size, params["operation"], exchange.ranks),
                                   fmt::format("give at least {}", 16 * exchange.ranks)});
    }
    step.results.push_back(
        {.key = {.benchmark = "collective", .params = params, .metric = "time", .device = device},
         .unit = "us",
         .better = Better::kLower});
  }
  return {step};
}

}  // namespace benchwatch::jobs::collective
