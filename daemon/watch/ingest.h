#pragma once

#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/base/clock.h"
#include "daemon/store/store.h"
#include "daemon/watch/settings.h"

namespace benchwatch {

struct Batch {
  enum class Mode {
    kKeepGood,      // Refused measurements do not hold up the others.
    kAllOrNothing,  // One refusal, and nothing is stored.
    kCheckOnly,
  };

  std::vector<Measurement> measurements;
  Origin origin = Origin::kAgent;
  Mode mode = Mode::kKeepGood;
};

struct IngestResult {
  Receipt receipt;
  bool queued_notices = false;
};

// Stores measurements, judges each series as they arrive, and keeps incidents and their notices in
// step, all in the caller's transaction. For the writer's thread only.
class Ingest {
 public:
  Ingest(WatchSettings settings, const Clock& clock)
      : settings_(std::move(settings)), clock_(clock) {}

  IngestResult Take(Store& store, const Batch& batch);

  IngestResult TakeHeartbeat(Store& store, const AgentIdentity& identity,
                             const AgentReport& report);

  // Call after a rollback: what is held in memory may then be ahead of the database.
  void Forget() { watched_.clear(); }

 private:
  struct Watched {
    SeriesWatch watch;
    int unsaved_points = 0;
  };
  class Pass;

  WatchSettings settings_;
  const Clock& clock_;
  std::unordered_map<SeriesId, Watched> watched_;
};

}  // namespace benchwatch
