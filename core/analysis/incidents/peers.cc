#include "core/analysis/incidents/peers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/analysis/incidents/grouping.h"
#include "core/analysis/statistics.h"
#include "core/base/lookup.h"
#include "core/base/text.h"
#include "core/model/hardware/device_link.h"
#include "core/model/host.h"
#include "core/model/result_rules.h"

namespace benchwatch {
namespace {

// With one peer, nothing says which of the two is the odd one.
constexpr std::size_t kFewestPeers = 2;
constexpr double kOwnSpreads = 3;

// Healthy cards of one model differ by about 2%. Two or three of them may agree far better by
// chance, so they show only a gross loss.
double LeastLossPercent(std::size_t peers) {
  if (peers == 2) return 50;
  return peers == 3 ? 25 : 2;
}

bool StaysOnGpus(const SeriesKey& key) {
  const ResultRules* rules = FindResultRules(key.benchmark);
  return rules != nullptr && rules->stays_on_gpus(key.params);
}

// The peers other than `series`, ordered so that the middle one has the median baseline.
std::vector<PeerLevel> OtherPeers(SeriesId series, std::span<const PeerLevel> peers) {
  std::vector<PeerLevel> others;
  std::ranges::copy_if(peers, std::back_inserter(others), [series](const PeerLevel& peer) {
    return peer.series != series && peer.baseline > 0;
  });
  std::ranges::nth_element(others, others.begin() + std::ssize(others) / 2, {},
                           &PeerLevel::baseline);
  return others;
}

}  // namespace

std::string ModelOf(const Measurement& run) {
  // A user's program that can see every GPU is filed under the CPU, and records how many it saw.
  const bool may_use_gpus = run.key.device != kCpuDevice || run.environment.contains("gpu_count");
  const std::string gpu = may_use_gpus ? TextOr(run.environment, "gpu") : "";
  return gpu.empty() ? TextOr(run.environment, "cpu") : gpu;
}

std::string PeerGroupOf(const Series& series, const Measurement& run) {
  const std::string model = ModelOf(run);
  const bool is_link = DeviceLink::Parse(series.key.device).has_several_ends();
  if (model.empty() || (is_link && TextOr(run.environment, "link").empty())) return "";
  // Hosts with one model of CPU may have different numbers of them, as virtual machines do.
  const std::string cpus = TextOr(run.environment, "loaded_cpus");
  return fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}", JobKeyOf(series.key), series.unit,
                     cpus.empty() ? model : cpus + " x " + model,
                     TextOr(run.environment, "power_limit_w"), TextOr(run.environment, "partition"),
                     TextOr(run.environment, "link"),
                     StaysOnGpus(series.key) ? "" : TextOr(run.environment, "cpu"));
}

PeerGroupName NameOfPeerGroup(const std::string& group) {
  // The job may have any number of lines, so the fields are counted from the end.
  std::string_view rest = group;
  const auto take_last = [&rest] {
    const std::size_t start = rest.rfind('\n') + 1;
    std::string field(rest.substr(start));
    rest = rest.substr(0, start == 0 ? 0 : start - 1);
    return field;
  };
  const std::string cpu = take_last();
  const std::string link = take_last();
  const std::string partition = take_last();
  const std::string watts = take_last();
  const std::string model = take_last();
  std::vector<std::string> conditions{watts.empty() ? "" : watts + " W", partition, link,
                                      model.ends_with(cpu) ? "" : cpu};
  std::erase(conditions, "");
  return {model, Join(conditions, ", ")};
}

std::optional<PeerLevel> MiddlePeer(SeriesId series, std::span<const PeerLevel> peers) {
  const std::vector<PeerLevel> others = OtherPeers(series, peers);
  if (others.size() < kFewestPeers) return std::nullopt;
  return others[others.size() / 2];
}

double LeastLossBeyondNoise(double noise_percent) { return kOwnSpreads * noise_percent; }

std::optional<PeerLevel> FindBetterPeer(const PeerLevel& candidate,
                                        std::span<const PeerLevel> peers, Better better,
                                        double min_change_percent, std::int64_t series_count) {
  const std::vector<PeerLevel> others = OtherPeers(candidate.series, peers);
  if (others.size() < kFewestPeers || candidate.accepted || candidate.best <= 0)
    return std::nullopt;
  const auto middle = others.begin() + std::ssize(others) / 2;
  const bool worse = (candidate.best > middle->baseline) == (better == Better::kLower);
  const double loss = RatioPercent(middle->baseline, candidate.best);
  // A slow series must recover well past the threshold, or one near the threshold would flap.
  const double leniency = candidate.slow ? 0.6 : 1;
  const double least = std::max({LeastLossPercent(others.size()), min_change_percent,
                                 LeastLossBeyondNoise(candidate.noise_percent)});
  if (!worse || loss < leniency * least) return std::nullopt;

  std::vector<double> logarithms;
  logarithms.reserve(others.size());
  for (const PeerLevel& peer : others) logarithms.push_back(std::log(peer.baseline));
  // Few peers give a poor idea of their spread, and a large fleet has many chances to look odd.
  const double spreads = 4.5 + 20.0 / static_cast<double>(others.size()) +
                         std::log10(static_cast<double>(series_count)) / 4;
  if (std::log1p(loss / 100) < leniency * spreads * ScaledMad(logarithms)) return std::nullopt;
  return *middle;
}

}  // namespace benchwatch
