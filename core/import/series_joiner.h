#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/base/collect.h"
#include "core/model/measurement.h"

namespace benchwatch {

// Whether `measurement` is from rrperf, whose params come and go from release to release.
bool HasOpenParams(const Measurement& measurement);

// The part of a key that no release changes. Only series of one family are ever joined.
SeriesKey FamilyOf(const SeriesKey& key);

// The form in which SeriesJoiner takes results.
inline std::vector<Measurement*> AddressesOf(std::vector<Measurement>& results) {
  return Collect(results, [](Measurement& result) { return &result; });
}

// Where a benchmark's params changed only by some appearing or disappearing.
struct SeriesJoin {
  SeriesKey key;  // As the result gave it.
  std::string run;
  bool joined = false;  // Otherwise the match was not unique, and a new series began.
  std::vector<std::string> appeared;
  std::vector<std::string> disappeared;
};

// Continues the series of results with open params. A series keeps the params of its first run;
// a later run's others go into its environment, as "param.NAME".
class SeriesJoiner {
 public:
  // With `across_machines`, host, device and branch do not keep series apart.
  explicit SeriesJoiner(bool across_machines = false) : across_machines_(across_machines) {}

  // Adds a series that is already stored, given its latest run.
  void AddExisting(const Measurement& latest);

  // Makes the result with this id keep the params that it was stored with.
  void Pin(const std::string& id, std::shared_ptr<const TextMap> params) {
    pinned_[id] = std::move(params);
  }

  // Takes the runs among `results` oldest first, and changes their params where they continue a
  // series. Results without open params are left alone.
  void Join(const std::vector<Measurement*>& results);

  [[nodiscard]] const std::vector<SeriesJoin>& joins() const { return joins_; }

 private:
  struct KnownSeries {
    TextMap first;
    TextMap latest;
    TextMap ever;  // Each param that it has had, with its last value.
    TimePoint seen;
  };
  struct Family {
    std::vector<KnownSeries> lines;
    std::map<TextMap, std::size_t> spellings;  // Params that were met, and their line.
  };
  class RunMatcher;

  Family& FamilyFor(const SeriesKey& key);

  bool across_machines_;
  std::map<SeriesKey, Family> families_;
  std::map<std::string, std::shared_ptr<const TextMap>> pinned_;
  std::vector<SeriesJoin> joins_;
};

}  // namespace benchwatch
