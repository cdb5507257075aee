#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/model/pattern.h"
#include "core/model/selection/host_list.h"
#include "core/model/selection/selector.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// The labels of a host and the models of its devices, as its agent last reported them.
struct HostFacts {
  TextMap labels;
  TextMap models;  // By the device's id.
};

// A Selector, applied to what the store knows. It reads only what it is asked about, and remembers
// that, so use it within one transaction. Get one from store.Open<SelectionQueries>().Select().
//
// Labels are those that the host's agent last reported. A card's model is the one that its agent
// reports, or else the one that its latest run recorded.
class Selection {
 public:
  Selection(SqlDatabase& database, Selector selector)
      : database_(database), selector_(std::move(selector)), host_list_(selector_.hosts) {}

  // With a model, one such device on the host is enough.
  bool HasHost(const std::string& host);

  // `series` is 0 for a finding or an event about a device, and `device` is then empty if it is
  // about the whole host. A link is selected by either end.
  bool Has(const std::string& host, const std::string& device, SeriesId series = 0);
  bool Has(const Series& series) { return Has(series.key.host, series.key.device, series.id); }

  // The selected hosts that have an agent or results, by name.
  std::vector<std::string> Hosts(bool retired_too = false);

  // Empty if it is not known.
  std::string ModelOf(const std::string& host, const std::string& device, SeriesId series = 0);

 private:
  bool HasNameAndLabels(const std::string& host);
  bool IsModel(const std::string& model);
  HostFacts& FactsOf(const std::string& host);
  [[nodiscard]] std::string RecordedModel(SeriesId series, const std::string& device) const;

  SqlDatabase& database_;
  Selector selector_;
  HostList host_list_;
  std::map<std::string, HostFacts> facts_;
  std::map<std::string, bool> named_hosts_;
  std::map<std::string, bool> hosts_with_model_;
  std::map<std::string, bool> models_;
};

class SelectionQueries : public TableBase {
 public:
  using TableBase::TableBase;

  // Throws InputError for a selector that is not valid.
  [[nodiscard]] Selection Select(const Selector& selector) const;

  // Whether all of `pattern`, with its labels and model, matches the series or the finding's
  // subject.
  [[nodiscard]] bool Matches(const SeriesPattern& pattern, const SeriesKey& key) const;

  // Retired hosts keep theirs. A host without an agent has none.
  [[nodiscard]] HostFacts FactsOf(const std::string& host) const;
  // Whether a host has exactly this name, in service or not.
  [[nodiscard]] bool IsKnown(const std::string& host) const;
};

}  // namespace benchwatch::daemon
