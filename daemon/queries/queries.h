#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/base/clock.h"
#include "core/base/synchronized.h"
#include "core/model/import_record.h"
#include "daemon/incidents/settings.h"
#include "daemon/queries/connected_agents.h"
#include "daemon/store/read_pool.h"

namespace benchwatch::daemon {

struct AssessedFabric;

// Answers questions, each from one snapshot of the store. A limit of 0 means the default, and one
// that is too high is lowered. Thread-safe.
class Queries {
 public:
  using FabricSource = std::function<std::shared_ptr<const AssessedFabric>()>;

  // A connected agent counts as offline once it has been quiet for `silence`.
  Queries(ReadPool& readers, const ConnectedAgents& agents, ProcessorSettings settings,
          Duration silence, const Clock& clock, FabricSource fabric = {})
      : readers_(readers),
        agents_(agents),
        settings_(std::move(settings)),
        silence_(silence),
        clock_(clock),
        fabric_(std::move(fabric)) {}

  [[nodiscard]] ProcessorSettings settings() const { return settings_.Get(); }
  void SetSettings(ProcessorSettings settings) { settings_.Set(std::move(settings)); }

  // Null until the daemon has assessed the fabric for the first time.
  [[nodiscard]] std::shared_ptr<const AssessedFabric> LatestFabric() const {
    return fabric_ ? fabric_() : nullptr;
  }

  [[nodiscard]] Status GetStatus(const SeriesFilter& filter, int most_series) const;
  [[nodiscard]] Histories GetHistory(const HistoryQuery& query) const;
  [[nodiscard]] std::vector<Incident> ListIncidents(IncidentQuery query) const;
  [[nodiscard]] std::vector<ChannelState> ChannelStates(Store& store) const;
  [[nodiscard]] std::vector<Action> ListActions(int most) const;
  [[nodiscard]] std::vector<ImportRecord> ListImports(int most) const;

  // `page` is empty, or the `next` of an earlier page. Throws InputError for anything else.
  [[nodiscard]] ExportPage Export(const ExportQuery& query, const std::string& page) const;

 private:
  // The present state leaves out retired series and excluded runs.
  enum class Scope { kPresent, kAllStored };

  [[nodiscard]] Histories ReadHistories(Store& store, const HistoryQuery& query, Scope scope) const;

  ReadPool& readers_;
  const ConnectedAgents& agents_;
  Synchronized<ProcessorSettings> settings_;
  Duration silence_;
  const Clock& clock_;
  FabricSource fabric_;
};

}  // namespace benchwatch::daemon
