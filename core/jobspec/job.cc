#include "core/jobspec/job.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/jobspec/shell_words.h"

namespace benchwatch {
namespace {

template <auto kRead>
decltype(Job::work) ReadWork(const Settings& settings, std::string& snapshot) {
  return kRead(settings, snapshot);
}

bool IsListKey(const std::string& kind, const std::string& name) {
  for (const JobKind& known : JobKinds()) {
    const auto key = std::ranges::find(known.keys, name, &JobKey::name);
    if (known.name == kind && key != known.keys.end()) return key->is_list;
  }
  return false;
}

}  // namespace

std::vector<JobKind> JobKinds() {
  return {{"transfer",
           "Measure verified copies, fills and reads",
           {"host-to-device --size 256M", "'2 1 (C0->D0->G0) (G0->D0->C0)'", "links.cfg --dry-run",
            "p2p"},
           TransferKeys(),
           true,
           ReadWork<ReadTransferSpec>},
          {"gemm",
           "Measure a verified matrix product",
           {"1024", "bf16:4096x4096x1024 --transpose-a 1",
            "tC0_tA1_tB0_colMaj1_m3_n2_k4_lda6_ldb4_ldc5_ws0_f32"},
           GemmKeys(),
           true,
           ReadWork<ReadGemmSpec>},
          {"launch-latency",
           "Measure how long a GPU takes to run an empty kernel",
           {"--device 0"},
           LatencyKeys(),
           false,
           ReadWork<ReadLatencySpec>},
          {"shortest-distance",
           "Measure OpenFst's shortest distance, and our verified variants of it",
           {"grammar.fst", "machines/ --summary distances.csv"},
           DistanceKeys(),
           true,
           ReadWork<ReadDistanceSpec>},
          {"command",
           "Time any program, or read the results that it prints or writes",
           {"-- ./solver --size 4096", "--device cpu -- ./uses-no-gpu",
            "--read stdout --device 0 -- nvbandwidth --json",
            "--read out.json --checkout . -- ./bench --benchmark_out=out.json",
            R"(--regex 'took (?P<value>\S+) (?P<unit>ms)' --shell './train | tail')"},
           CommandKeys(),
           true,
           ReadWork<ReadCommandSpec>}};
}

Job ReadJob(const std::string& name, const std::string& kind, const Settings& settings,
            std::string snapshot) {
  const std::vector<JobKind> kinds = JobKinds();
  const auto found = std::ranges::find(kinds, kind, &JobKind::name);
  if (found == kinds.end()) throw settings.Mistake("kind", {"unknown kind of job: " + kind});
  Job job{.name = name, .kind = kind, .snapshot = std::move(snapshot)};
  job.work = found->read(settings, job.snapshot);
  for (const JobKey& key : found->keys) {
    if (!settings.Has(key.name)) continue;
    const std::vector<std::string> items = settings.List(key.name);
    job.settings[key.name] = key.is_list ? ShellLine(items) : Join(items, ",");
  }
  return job;
}

Job ReadJob(const std::string& name, const std::string& kind, const TextMap& settings,
            std::string snapshot) {
  Settings placed(name.empty() ? kind : "job " + name);
  for (const auto& [key, value] : settings) {
    if (!IsListKey(kind, key)) {
      placed.Set(key, value);
    } else {
      placed.Add({key, placed.PlaceOf(key), Settings::Shape::kList, UnquoteWords(value)});
    }
  }
  return ReadJob(name, kind, placed, std::move(snapshot));
}

std::string DefaultName(const Job& job) {
  std::vector<std::string> words{job.kind};
  for (const auto& [key, value] : job.settings) {
    if (key != "env") words.push_back(value);  // It may hold secrets.
  }
  return Printable(Join(words, " ").substr(0, kLongestName / 8));
}

DeviceUse DeviceUseOf(const Job& job) {
  return std::visit([](const auto& spec) { return DeviceUseOf(spec); }, job.work);
}

std::vector<Step> Steps(const Job& job, const Site& site) {
  std::vector<Step> steps =
      std::visit([&site](const auto& spec) { return Steps(spec, site); }, job.work);
  for (Step& step : steps) {
    for (Measurement& result : step.results) result.job = job.name;
  }
  return steps;
}

std::vector<std::string> UnusedSettings(const Job& job, const Site& site) {
  const auto* spec = std::get_if<TransferSpec>(&job.work);
  if (spec == nullptr || !site.device.usable()) return {};
  try {
    return UnusedSettings(*spec, site, job.settings);
  } catch (const InputError&) {
    return {};  // Steps reports it.
  }
}

}  // namespace benchwatch
