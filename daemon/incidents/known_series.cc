#include "daemon/incidents/known_series.h"

#include <utility>

namespace benchwatch::daemon {
namespace {

constexpr std::size_t kMostKnownSeries = 250'000;

// Each part has its length before it, so different keys give different text.
std::string PackedKey(const SeriesKey& key) {
  std::string packed;
  const auto append = [&packed](const std::string& part) {
    packed.append(std::to_string(part.size())).append(":").append(part);
  };
  for (const std::string* part : {&key.host, &key.device, &key.benchmark, &key.metric, &key.branch})
    append(*part);
  for (const auto& [name, value] : key.params) {
    append(name);
    append(value);
  }
  return packed;
}

}  // namespace

std::vector<std::optional<StoredSeries>> KnownSeries::FindEach(Store& store,
                                                               std::span<const SeriesKey> keys) {
  if (!store.connection().IsOnServer()) return store.series().FindEach(keys);
  std::vector<std::optional<StoredSeries>> found(keys.size());
  std::vector<SeriesKey> unknown;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (const auto known = by_key_.find(PackedKey(keys[i])); known != by_key_.end()) {
      const auto& [id, unit, better] = known->second;
      found[i] = StoredSeries{.series = Series{id, keys[i], unit, better}, .has_samples = true};
    } else {
      unknown.push_back(keys[i]);
    }
  }
  std::vector<std::optional<StoredSeries>> stored = store.series().FindEach(unknown);
  for (auto next = stored.begin(); std::optional<StoredSeries> & one : found) {
    if (one) continue;
    one = std::move(*next++);
    if (one && one->has_samples && !one->direction_in_doubt && by_key_.size() < kMostKnownSeries) {
      const Series& series = one->series;
      by_key_.emplace(PackedKey(series.key), Settled{series.id, series.unit, series.better});
    }
  }
  return found;
}

}  // namespace benchwatch::daemon
