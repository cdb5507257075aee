#include "daemon/store/selection.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "benchwatch/internal/host_facts.pb.h"
#include "core/analysis/incidents/peers.h"
#include "core/model/hardware/device_link.h"
#include "core/model/host.h"
#include "daemon/store/tables/series_table.h"
#include "daemon/store/tables/text_table.h"

namespace benchwatch::daemon {

bool Selection::HasNameAndLabels(const std::string& host) {
  if (selector_.hosts.empty() && selector_.labels.empty()) return true;
  const auto [known, is_new] = named_hosts_.try_emplace(host);
  if (is_new) {
    known->second =
        host_list_.Matches(host) &&
        (selector_.labels.empty() || MatchesLabels(selector_.labels, FactsOf(host).labels));
  }
  return known->second;
}

bool Selection::IsModel(const std::string& model) {
  const auto [known, is_new] = models_.try_emplace(model);
  if (is_new) known->second = MatchesModel(selector_.model, model);
  return known->second;
}

HostFacts& Selection::FactsOf(const std::string& host) {
  const auto [facts, is_new] = facts_.try_emplace(host);
  if (is_new) facts->second = SelectionQueries(database_).FactsOf(host);
  return facts->second;
}

bool Selection::HasHost(const std::string& host) {
  if (!HasNameAndLabels(host)) return false;
  if (selector_.model.empty()) return true;
  const auto [known, is_new] = hosts_with_model_.try_emplace(host);
  if (!is_new) return known->second;
  const TextMap reported = SelectionQueries(database_).FactsOf(host).models;
  bool found =
      std::ranges::any_of(reported, [this](const auto& device) { return IsModel(device.second); });
  // Only a host without an agent is judged by its results, since those may be of earlier cards.
  if (reported.empty()) {
    for (Query row =
             database_.Select("SELECT id, device FROM series WHERE host = ? AND NOT retired", host);
         !found && row.Next();) {
      found = IsModel(ModelOf(host, row.Text("device"), row.Integer("id")));
    }
  }
  return known->second = found;
}

bool Selection::Has(const std::string& host, const std::string& device, SeriesId series) {
  if (!HasNameAndLabels(host)) return false;
  if (selector_.model.empty()) return true;
  if (series == 0 && device.empty()) return HasHost(host);
  const std::string model = ModelOf(host, device, series);
  // A fault may know its card only by a PCI address.
  if (series == 0 && model.empty()) return HasHost(host);
  if (IsModel(model)) return true;
  if (device.find('>') == std::string::npos) return false;
  const TextMap& models = FactsOf(host).models;
  return std::ranges::any_of(DeviceLink::Parse(device).ends, [&](const std::string& end) {
    return end != kCpuDevice && models.contains(end) && IsModel(models.at(end));
  });
}

std::string Selection::ModelOf(const std::string& host, const std::string& device,
                               SeriesId series) {
  TextMap& models = FactsOf(host).models;
  const auto known = models.find(device);
  // Series without a card of their own may each have run on another model.
  if (series != 0 && (device.empty() || device == kCpuDevice)) {
    const std::string recorded = RecordedModel(series, device);
    return recorded.empty() && known != models.end() ? known->second : recorded;
  }
  if (known != models.end()) return known->second;
  if (series == 0) {
    series =
        database_.Integer("SELECT max(id) FROM series WHERE host = ? AND device = ?", host, device)
            .value_or(0);
  }
  std::string model = RecordedModel(series, device);
  if (!model.empty() && !device.empty()) models[device] = model;
  return model;
}

std::string Selection::RecordedModel(SeriesId series, const std::string& device) const {
  constexpr int kMostRuns = 8;
  for (Query row = database_.Select(
           "SELECT text FROM (SELECT time, context FROM runs WHERE series = ? AND NOT excluded "
           "ORDER BY time DESC LIMIT ?) AS latest JOIN contexts USING (context) "
           "JOIN texts ON id = environment ORDER BY time DESC",
           series, kMostRuns);
       row.Next();) {
    std::string model = benchwatch::ModelOf(
        {.key = {.device = device}, .environment = DecodeTextMap(row.Bytes("text"))});
    if (!model.empty()) return model;
  }
  return "";
}

std::vector<std::string> Selection::Hosts(bool retired_too) {
  // The recursion steps through the index from host to host, and so reads few of its rows.
  constexpr std::string_view kSql = R"sql(
      WITH RECURSIVE measured (name) AS (
        SELECT min(host) FROM series UNION ALL
        SELECT (SELECT min(host) FROM series WHERE host > name) FROM measured WHERE name IS NOT NULL)
      SELECT name FROM measured WHERE name IS NOT NULL
        AND EXISTS (SELECT 1 FROM series WHERE host = name AND (?1 OR NOT retired))
      UNION SELECT name FROM hosts WHERE ?1 OR NOT retired ORDER BY name)sql";
  std::vector<std::string> hosts =
      database_.Select(kSql, retired_too).All([](const Query& row) { return row.Text("name"); });
  std::erase_if(hosts, [this](const std::string& host) { return !HasHost(host); });
  return hosts;
}

Selection SelectionQueries::Select(const Selector& selector) const {
  CheckSelector(selector);
  return {database_, selector};
}

bool SelectionQueries::Matches(const SeriesPattern& pattern, const SeriesKey& key) const {
  if (!MatchesKey(pattern, key)) return false;
  if (pattern.labels.empty() && pattern.model.empty()) return true;
  const auto stored = pattern.model.empty() ? std::nullopt : SeriesTable(database_).Find(key);
  return Selection(database_, {.labels = pattern.labels, .model = pattern.model})
      .Has(key.host, key.device, stored ? stored->series.id : 0);
}

HostFacts SelectionQueries::FactsOf(const std::string& host) const {
  HostFacts facts;
  internal::HostFacts message;
  if (!message.ParseFromString(database_.Text("SELECT message FROM hosts WHERE name = ?", host))) {
    throw StoreError({fmt::format("the stored report of {} cannot be read", host)});
  }
  for (const auto& label : message.labels()) facts.labels.emplace(label.first, label.second);
  for (const auto& device : message.devices()) {
    if (!device.model().empty()) facts.models.emplace(device.id(), device.model());
  }
  // A card that is missing is still expected.
  for (Query row = database_.Select("SELECT id, model FROM gpus WHERE host = ?", host);
       row.Next();) {
    facts.models.emplace(row.Text("id"), row.Text("model"));
  }
  return facts;
}

bool SelectionQueries::IsKnown(const std::string& host) const {
  constexpr std::string_view kSql =
      "SELECT 1 FROM hosts WHERE name = ?1 UNION ALL SELECT 1 FROM series WHERE host = ?1 LIMIT 1";
  return database_.Select(kSql, host).Next();
}

}  // namespace benchwatch::daemon
