#include "daemon/web/thinning.h"

#include <algorithm>
#include <array>
#include <utility>

namespace benchwatch::daemon {
namespace {

constexpr std::size_t kMostUnthinned = 1000;
constexpr std::int64_t kStretches = 250;

// The runs that stand for one stretch.
class Representatives {
 public:
  void Consider(const RunPoint& point, const RunPoint& previous) {
    auto& [lowest, highest, worst_outcome, environment, commit] = runs_;
    if (point.counts()) {
      if (lowest == nullptr || point.median < lowest->median) lowest = &point;
      if (highest == nullptr || point.median > highest->median) highest = &point;
    } else if (!point.excluded &&
               (worst_outcome == nullptr || point.outcome < worst_outcome->outcome)) {
      worst_outcome = &point;
    }
    if (environment == nullptr && point.environment != previous.environment) environment = &point;
    if (commit == nullptr && point.commit != previous.commit) commit = &point;
  }

  void MoveTo(std::vector<RunPlace>& places) {
    for (const RunPoint* run : std::exchange(runs_, {})) {
      if (run != nullptr) places.push_back(run->place);
    }
  }

 private:
  std::array<const RunPoint*, 5> runs_{};
};

}  // namespace

std::vector<RunPlace> ThinPoints(const std::vector<RunPoint>& points,
                                 std::vector<RunPlace> wanted) {
  if (points.size() <= kMostUnthinned) {
    wanted.clear();
    for (const RunPoint& point : points) wanted.push_back(point.place);
    return wanted;
  }
  // A stretch is narrow both in runs and in time, to suit either axis.
  const std::size_t most_runs = points.size() / kStretches + 1;
  const Duration longest = (points.back().place.time - points.front().place.time) / kStretches;
  Representatives representatives;
  for (std::size_t i = 0, start = 0; i < points.size(); ++i) {
    if (i - start == most_runs || points[i].place.time - points[start].place.time > longest) {
      representatives.MoveTo(wanted);
      start = i;
    }
    representatives.Consider(points[i], points[i == 0 ? 0 : i - 1]);
  }
  representatives.MoveTo(wanted);
  const RunRange all{points.front().place, points.back().place};
  std::erase_if(wanted, [&all](RunPlace place) { return !all.Has(place); });
  wanted.insert(wanted.end(), {all.first, all.last});
  std::sort(wanted.begin(), wanted.end());
  wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
  return wanted;
}

}  // namespace benchwatch::daemon
