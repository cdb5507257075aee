#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/model/import_record.h"
#include "core/model/views.h"
#include "core/rpc/address.h"

namespace benchwatch {

// What decides whether a daemon takes the runs of one series.
struct SeriesLookup {
  std::optional<Series> series;  // If it is stored.
  bool has_samples = false;      // Until it has, its unit and direction may still change.
  std::int64_t series_on_host = 0;
  std::int64_t most_series_on_host = 0;
};

// Calls a daemon's MonitorService. Every call throws Error, as one line that names the address, if
// it gets no answer. A call with a selector is never sent to a daemon that would misread it.
class DaemonClient {
 public:
  explicit DaemonClient(Address address);
  ~DaemonClient();

  [[nodiscard]] const Address& address() const { return address_; }

  // Stores all of `measurements` or, if the receipt lists refusals, none. They must fit in 4 MiB.
  [[nodiscard]] Receipt Submit(std::span<const Measurement> measurements) const;

  // The same for old history, which never notifies. Send each series oldest first.
  [[nodiscard]] Receipt Import(std::span<const Measurement> measurements,
                               const ImportLabel& label = {}) const;
  // The refusals that Submit would give. Stores nothing.
  [[nodiscard]] Receipt Check(std::span<const Measurement> measurements) const;

  // An answer for each key, or none at all from a daemon that is too old to give them.
  [[nodiscard]] std::vector<SeriesLookup> LookUpSeries(std::span<const SeriesKey> keys) const;

  // The names of the selected hosts that are in service.
  [[nodiscard]] std::vector<std::string> SelectHosts(const Selector& selector) const;

  // The daemon's own status, without hosts, incidents and series.
  [[nodiscard]] Status GetSummary() const;
  [[nodiscard]] Status GetStatus(const SeriesFilter& filter, int most_series) const;
  [[nodiscard]] Histories GetHistory(const HistoryQuery& query) const;
  [[nodiscard]] std::vector<Incident> ListIncidents(const IncidentQuery& query) const;
  [[nodiscard]] ExportPage Export(const ExportQuery& query, const std::string& page) const;
  [[nodiscard]] std::vector<Action> ListActions(int most) const;
  [[nodiscard]] std::vector<ImportRecord> ListImports(int most) const;

  // Sends a test message to the channel `name`, or to all channels if it is empty.
  [[nodiscard]] std::vector<ChannelState> TestChannels(const std::string& name) const;

  // Gives a copy of the database to `write`, piece by piece. It is whole only if this returns.
  void Backup(const std::function<void(std::string_view)>& write) const;

  // Returns the action as it was stored.
  [[nodiscard]] Action Act(const Action& action) const;

 private:
  class Calls;

  Address address_;
  std::unique_ptr<Calls> calls_;
};

}  // namespace benchwatch
