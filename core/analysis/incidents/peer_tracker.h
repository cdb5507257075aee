#pragma once

#include <map>
#include <set>
#include <string>

#include "core/analysis/detection/series_state.h"
#include "core/analysis/incidents/incident_tracker.h"
#include "core/analysis/incidents/series_store.h"

namespace benchwatch {

// Keeps each series' level among its peers, and the findings of those that are slower than their
// peers. Both follow from the series' states, in whatever order they are given.
class PeerTracker {
 public:
  PeerTracker(SeriesStore& series_store, IncidentTracker& tracker)
      : series_store_(series_store), tracker_(tracker) {}

  // Whether Update has anything to do after `state` has taken `point`.
  static bool IsDue(const SeriesState& state, const Point& point);

  // Records the series' level, or that it has none.
  void Update(const Series& series, const SeriesState& state);
  // Whether an update has put the series into a group that it was not in.
  [[nodiscard]] bool HasJoined(SeriesId series) const { return joined_.contains(series); }

  // Opens and closes the findings that the updates so far bear on.
  void Compare();

 private:
  struct ChangedGroup {
    Better better = Better::kLower;
    std::set<SeriesId> updated;
    bool lost_member = false;
  };

  void CompareGroup(const std::string& group, const ChangedGroup& changed);
  void CompareOne(const std::string& group, PeerLevel level, std::span<const PeerLevel> sample,
                  Better better);
  // Returns false if the finding must stay open.
  bool Clear(const Series& series, const PeerLevel& level);
  void Close(const Series& series, Closure closure);

  SeriesStore& series_store_;
  IncidentTracker& tracker_;
  std::map<std::string, ChangedGroup> changed_;
  std::set<SeriesId> joined_;
};

}  // namespace benchwatch
