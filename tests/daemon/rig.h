#pragma once

#include <optional>
#include <vector>

#include "daemon/store/writer.h"
#include "daemon/watch/ingest.h"
#include "daemon/watch/queries.h"
#include "tests/support/helpers.h"

namespace benchwatch {

// A daemon's parts, without its server or couriers, on a fake clock.
class DaemonRig : public testing::Test {
 protected:
  DaemonRig() { Restart(); }

  // Loses everything that is not on disk.
  void Restart() {
    queries_.reset();
    readers_.reset();
    writer_.reset();
    ingest_.emplace(settings_, clock_);
    writer_.emplace(file_, [this] { ingest_->Forget(); });
    readers_.emplace(file_);
    queries_.emplace(*readers_, roster_, settings_, 45s, clock_);
  }

  Receipt Take(const std::vector<Measurement>& runs, Batch::Mode mode = Batch::Mode::kKeepGood) {
    IngestResult result;
    writer_->Commit([&](Store& store) {
      result = ingest_->Take(store, {runs, Origin::kAgent, mode});
    });
    return result.receipt;
  }

  // The next `count` hourly runs at about `level`.
  std::vector<Measurement> Runs(int count, double level) {
    std::vector<Measurement> runs;
    for (int i = 0; i < count; ++i, ++hour_) runs.push_back(RunAt(hour_, level + hour_ % 3 * 0.05));
    return runs;
  }

  std::vector<Measurement> Exported(const SeriesFilter& filter = {}) {
    std::vector<Measurement> all;
    ExportPage page;
    do {
      page = queries_->Export(filter, page.next);
      all.insert(all.end(), page.measurements.begin(), page.measurements.end());
    } while (!page.next.empty());
    return all;
  }

  std::vector<Incident> Incidents() { return queries_->ListIncidents({}); }
  ChannelState Channel() { return queries_->GetStatus({}, 0).channels.at(0); }

  TemporaryFolder folder_;
  std::string file_ = folder_.File("benchwatch.db");
  FakeClock clock_;
  WatchSettings settings_{.routes = {{"hook", 5s}}};
  Roster roster_;
  std::optional<Ingest> ingest_;
  std::optional<Writer> writer_;
  std::optional<Readers> readers_;
  std::optional<Queries> queries_;
  int hour_ = 0;
};

}  // namespace benchwatch
