#pragma once

#include "core/base/text.h"
#include "core/model/wording/notice_wording.h"
#include "daemon/ingest/processor.h"
#include "daemon/queries/queries.h"
#include "daemon/store/postgres_module.h"
#include "daemon/store/sqlite/sqlite_store.h"
#include "daemon/store/writer.h"
#include "tests/support/helpers.h"
#include "tests/support/postgres_server.h"

namespace benchwatch::daemon {

// A daemon's parts, without its server or delivery queues, on a fake clock.
class DaemonRig : public testing::Test {
 protected:
  DaemonRig() : DaemonRig(NewStoreIfTestingPostgres()) {}
  // Without `postgres`, the store is the SQLite database `file_`.
  explicit DaemonRig(std::optional<std::string> postgres) : postgres_(std::move(postgres)) {
    Restart();
  }

  [[nodiscard]] StoreOpener Opener() const {
    return postgres_ ? LoadPostgresModule(ModuleFolder()).Opener(*postgres_) : SqliteStore(file_);
  }

  void CloseStore() {
    queries_.reset();
    readers_.reset();
    writer_.reset();
  }

  // Loses everything that is not on disk.
  void Restart() {
    CloseStore();
    processor_.emplace(settings_, clock_);
    writer_.emplace(Opener(), [this](RollbackCause cause) { processor_->AfterRollback(cause); });
    readers_.emplace(Opener());
    queries_.emplace(*readers_, agents_, settings_, 45s, clock_,
                     [this] { return processor_->LatestFabric(); });
  }

  // Keeps the orders that `write` gives rise to.
  void Write(const std::function<void(Store&, Effects&)>& write) {
    Effects effects;
    writer_->Commit([&](Store& store) { write(store, effects); });
    for (const auto& [host, orders] : effects.orders) orders_[host] = orders;
  }

  Receipt Take(const std::vector<Measurement>& runs, Batch::Mode mode = Batch::Mode::kKeepGood,
               Origin origin = Origin::kAgent) {
    Receipt receipt;
    Write([&](Store& store, Effects& effects) {
      receipt = processor_->Ingest(store, {runs, origin, mode}, effects);
    });
    return receipt;
  }

  // Unlike an agent's, these results must not be from the future, so the clock moves on to them.
  Receipt Import(const std::vector<Measurement>& runs) { return Send(runs, Origin::kImported); }
  Receipt Submit(const std::vector<Measurement>& runs) { return Send(runs, Origin::kSubmitted); }
  Receipt Send(const std::vector<Measurement>& runs, Origin origin) {
    for (const Measurement& run : runs) {
      if (run.time > clock_.Now()) clock_.Advance(*run.time - clock_.Now());
    }
    return Take(runs, Batch::Mode::kAllOrNothing, origin);
  }

  // Goes on with an empty store.
  void StartAfresh() {
    file_ = folder_.File("store-" + std::to_string(++stores_));
    if (postgres_) postgres_ = NewStoreIfTestingPostgres();
    Restart();
  }

  void RecordHeartbeat(const std::string& host, const AgentReport& report) {
    Write([&](Store& store, Effects& effects) {
      processor_->RecordHeartbeat(store, {host}, report, effects);
    });
  }

  Action Act(Action action) {
    action.who = "admin";
    Write(
        [&](Store& store, Effects& effects) { action = processor_->Act(store, action, effects); });
    return action;
  }

  // Lets time pass with the daemon running.
  void Wait(Duration time) {
    for (const TimePoint end = clock_.Now() + time;;
         clock_.Advance(std::min<Duration>(1min, end - clock_.Now()))) {
      Write([&](Store& store, Effects& effects) { processor_->RunPeriodicChecks(store, effects); });
      if (clock_.Now() == end) return;
    }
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
      page = queries_->Export({filter}, page.next);
      all.insert(all.end(), page.measurements.begin(), page.measurements.end());
    } while (!page.next.empty());
    return all;
  }

  // Newest first.
  std::vector<Incident> Incidents() { return queries_->ListIncidents({}); }
  std::vector<Incident> OpenIncidents() { return queries_->ListIncidents({.open_only = true}); }
  ChannelState Channel() { return queries_->GetStatus({}, 0).channels.at(0); }
  SeriesHistory History() { return queries_->GetHistory({}).series.at(0); }

  // Delivers the waiting notices, and returns each as one text.
  std::vector<std::string> Messages() {
    std::vector<std::string> messages;
    writer_->Commit([&](Store& store) {
      while (true) {
        const auto due = store.notices().Due("hook", TimePoint::max(), 1).notices;
        if (due.empty()) break;
        messages.push_back(Join(NoticeLines(due[0].notice), "\n"));
        store.notices().MarkSent(due[0].row, "", clock_.Now());
      }
    });
    return messages;
  }

  TemporaryFolder folder_;
  std::string file_ = folder_.File("benchwatch.db");
  std::optional<std::string> postgres_;
  FakeClock clock_;
  ProcessorSettings settings_{.routes = {{"hook", 5s}}};
  ConnectedAgents agents_;
  std::optional<Processor> processor_;
  std::optional<Writer> writer_;
  std::optional<ReadPool> readers_;
  std::optional<Queries> queries_;
  std::map<std::string, Orders> orders_;
  int hour_ = 0;
  int stores_ = 0;
};

// For tests of what only SQLite has: its files, their damage and their backups.
class SqliteRig : public DaemonRig {
 protected:
  SqliteRig() : DaemonRig(std::nullopt) {}
};

}  // namespace benchwatch::daemon
