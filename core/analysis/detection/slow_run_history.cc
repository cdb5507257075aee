#include "core/analysis/detection/slow_run_history.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "core/analysis/statistics.h"

namespace benchwatch {
namespace {

// A run is compared with the better quartile of this many, which begin with itself. No level is
// needed for that, and a lasting step adds only a few slow runs.
constexpr std::size_t kNeighbours = 8;
constexpr double kRunsRemembered = 256;
// The buckets begin at this loss, and each begins 1.41 times as high as the one before.
constexpr double kSmallestLoss = 0.001;

}  // namespace

double LogLoss(Direction worse, double normal, double value) {
  constexpr double kFarthestRatio = 1e6;
  return Towards(worse, std::log(std::clamp(value / normal, 1 / kFarthestRatio, kFarthestRatio)));
}

void SlowRunHistory::CountUpTo(const Detector& detector, std::int64_t end) {
  for (; next_run_ < end; ++next_run_) {
    std::array<double, kNeighbours> values{};
    const auto count = std::min<std::int64_t>(values.size(), detector.runs() - next_run_);
    for (int i = 0; i < count; ++i) values[i] = detector.ValueOf(next_run_ + i);
    const double value = values.front();
    const double normal = SelectQuantile(std::span(values).first(count),
                                         detector.better() == Better::kLower ? 0.25 : 0.75);
    if (normal <= 0) continue;

    const auto fading = static_cast<float>(1 - 1 / kRunsRemembered);
    for (float& bucket : counts_) bucket *= fading;
    runs_ = runs_ * fading + 1;
    ++counts_[BucketOf(LogLoss(detector.WorseDirection(), normal, value))];
  }
}

double SlowRunHistory::RunsSlowerBy(double loss) const {
  return std::accumulate(counts_.begin() + std::max(1, BucketOf(loss)), counts_.end(), 0.0);
}

int SlowRunHistory::BucketOf(double loss) {
  if (loss < kSmallestLoss) return 0;
  return static_cast<int>(std::min(1 + 2 * std::log2(loss / kSmallestLoss), kBuckets - 1.0));
}

}  // namespace benchwatch
