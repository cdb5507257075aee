#include "core/analysis/series_watch.h"

#include <cstring>
#include <type_traits>

namespace benchwatch {

static_assert(std::is_trivially_copyable_v<SeriesWatch>, "a checkpoint is the object's bytes");
static_assert(sizeof(SeriesWatch) <= 2048, "a daemon holds one for every series");

LevelNews SeriesWatch::Add(const Point& point, const Lookback& lookback) {
  outcomes_.Add(point, point.place.time - latest_.value_or(point.place).time);
  latest_ = point.place;
  if (!point.confirmation) {
    ++age_;
    outcome_ = point.outcome;
  }
  LevelNews news;
  if (point.outcome == Outcome::kOk) news = levels_.Add(point, lookback);
  if (point.accepts_level) levels_.Accept();
  return news;
}

bool SeriesWatch::HasConcern() const {
  return levels_.regression() || levels_.suspicion() || outcomes_.wrong_answers() ||
         outcomes_.failures();
}

std::string SeriesWatch::Checkpoint() const {
  return {reinterpret_cast<const char*>(this), sizeof(*this)};
}

std::optional<SeriesWatch> SeriesWatch::Restore(std::string_view checkpoint, Better better,
                                                const DetectorSettings& settings) {
  SeriesWatch watch(better, settings);
  if (checkpoint.size() != sizeof(watch)) return std::nullopt;
  std::memcpy(&watch, checkpoint.data(), sizeof(watch));
  const Detector& detector = watch.levels_.detector();
  if (watch.version_ != kCheckpointVersion || detector.better() != better ||
      detector.settings() != settings) {
    return std::nullopt;
  }
  return watch;
}

}  // namespace benchwatch
