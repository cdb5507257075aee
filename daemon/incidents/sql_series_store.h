#pragma once

#include <set>
#include <string>

#include "core/analysis/incidents/series_store.h"
#include "daemon/incidents/settings.h"
#include "daemon/store/store.h"

namespace benchwatch::daemon {

// What `rules` say of `series`, whose runs may have to be read for its model.
DetectorSettings ReadSettings(Store& store, const Rules& rules, const Series& series);

// What the analysis reads and writes, in the daemon's database.
class SqlSeriesStore final : public SeriesStore {
 public:
  SqlSeriesStore(Store& store, const ProcessorSettings& settings, TimePoint now)
      : store_(store), settings_(settings), now_(now) {}

  std::int64_t SeriesCount() override { return store_.series().Count(); }
  Series GetSeries(SeriesId id) override { return store_.series().Get(id); }
  DetectorSettings SettingsOf(const Series& series) override {
    return ReadSettings(store_, settings_.rules, series);
  }
  std::vector<Series> OnOtherHosts(const Series& series, int most) override {
    return store_.series().OnOtherHosts(series, most);
  }
  std::optional<int> GpuIndex(const SeriesKey& key) override;

  std::vector<PlacedRun> RunsUpTo(const Series& series, RunPlace last, int most) override {
    return store_.runs().UpTo(series, last, most);
  }
  std::vector<PlacedRun> RunsFrom(const Series& series, RunPlace first, int most) override {
    return store_.runs().From(series, first, most);
  }
  std::vector<PlacedRun> RerunsBetween(const Series& series, RunPlace first, RunPlace last,
                                       int most) override {
    return store_.runs().RerunsBetween(series, first, last, most);
  }

  void SaveChange(const Series& series, const Change& change) override {
    store_.changes().Record(series.id, change);
  }
  void WithdrawChange(const Series& series, RunPlace first_after) override {
    store_.changes().Withdraw(series.id, first_after);
  }

  ExtraRuns ExtraRunsOf(const Series& series) override;
  ExtraRuns Confirm(const Series& series, std::optional<RunPlace> suspect) override;

  std::optional<PeerLevel> LevelOf(SeriesId series) override {
    return store_.peers().LevelOf(series);
  }
  std::string GroupOf(SeriesId series) override { return store_.peers().GroupOf(series); }
  void SaveLevel(const std::string& group, const Series& series, const PeerLevel& level) override {
    store_.peers().SaveLevel(group, series, level);
  }
  void RemoveLevel(const Series& series) override { store_.peers().Remove(series.id); }
  std::vector<PeerLevel> SlowPeers(const std::string& group, double bound, Better better) override {
    return store_.peers().SlowPeers(group, bound, better);
  }
  std::vector<PeerLevel> Peers(const std::string& group) override {
    return store_.peers().Peers(group);
  }

  // The hosts whose wanted extra runs have changed.
  [[nodiscard]] const std::set<std::string>& reordered() const { return reordered_; }

 private:
  Store& store_;
  const ProcessorSettings& settings_;
  TimePoint now_;
  std::set<std::string> reordered_;
};

}  // namespace benchwatch::daemon
