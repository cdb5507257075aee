#include "core/jobspec/job.h"

#include <algorithm>

#include "core/base/text.h"

namespace benchwatch {
namespace {

template <auto kRead>
decltype(Job::work) ReadWork(const Settings& settings) {
  return kRead(settings);
}

}  // namespace

std::vector<JobKind> JobKinds() {
  return {{"transfer",
           "Measure a verified copy",
           {"host-to-device --size 256M"},
           TransferKeys(),
           ReadWork<ReadTransferSpec>},
          {"gemm",
           "Measure a verified matrix product",
           {"1024", "4096x4096x1024 --type bf16"},
           GemmKeys(),
           ReadWork<ReadGemmSpec>}};
}

Job ReadJob(const std::string& name, const std::string& kind, const Settings& settings) {
  const std::vector<JobKind> kinds = JobKinds();
  const auto found = std::ranges::find(kinds, kind, &JobKind::name);
  if (found == kinds.end()) throw settings.Mistake("kind", {"unknown kind of job: " + kind});
  Job job{.name = name, .kind = kind, .work = found->read(settings)};
  for (const JobKey& key : found->keys) {
    if (settings.Has(key.name)) job.settings[key.name] = Join(settings.List(key.name), ",");
  }
  return job;
}

Job ReadJob(const std::string& name, const std::string& kind, const TextMap& settings) {
  Settings placed("job " + name);
  for (const auto& [key, value] : settings) placed.Set(key, value);
  return ReadJob(name, kind, placed);
}

std::string DefaultName(const Job& job) {
  std::vector<std::string> words{job.kind};
  for (const auto& [key, value] : job.settings) words.push_back(value);
  return Printable(Join(words, " ").substr(0, kLongestName / 8));
}

bool RunsOn(const Job& job, const Device& device) {
  return device.usable() &&
         std::visit([&device](const auto& spec) { return RunsOn(spec, device); }, job.work);
}

std::vector<Measurement> BlankResults(const Job& job, const Device& device) {
  Measurement blank = std::visit([](const auto& spec) { return BlankResult(spec); }, job.work);
  blank.key.device = device.id;
  blank.job = job.name;
  return {blank};
}

}  // namespace benchwatch
