#include "client/gates/gate_selection.h"

#include <set>

#include "client/common.h"
#include "client/selectors.h"
#include "core/base/lookup.h"
#include "core/compare/cards.h"
#include "core/model/selection/host_list.h"
#include "core/rpc/daemon_client.h"

namespace benchwatch::client {
namespace {

Selector ReadGateSelector(const Settings& flags, bool reads_files) {
  if (!reads_files) return ReadSelector(flags);
  Settings others;
  if (flags.Has("label"))
    others.Add({"label", "--label", Settings::Shape::kList, flags.List("label")});
  if (flags.Has("model"))
    others.Add({"model", "--model", Settings::Shape::kValue, flags.List("model")});
  return ReadSelector(others);
}

}  // namespace

std::vector<Option> GateSelection::Options() {
  std::vector<Option> options = WithSelectorOptions(WithPeriodOptions({}));
  std::erase_if(options, [](const Option& option) { return option.name == "--host"; });
  return options;
}

GateSelection::GateSelection(const Settings& flags, bool reads_files)
    : flags_(flags), selector_(ReadGateSelector(flags, reads_files)), period_(ReadPeriod(flags)) {}

Selector GateSelection::SelectorFor(const std::string& host_side) const {
  Selector selector = selector_;
  if (host_side.empty()) return selector;
  Settings side;
  side.Add(
      {"host", host_side, Settings::Shape::kValue, {host_side.substr(host_side.find(':') + 1)}});
  selector.hosts = ReadHostList(side, "host");
  return selector;
}

SeriesFilter GateSelection::Filter(const std::string& host_side) const {
  return FilterFor(SelectorFor(host_side));
}

void GateSelection::KeepSelectedMachines(std::vector<Measurement>& results,
                                         const std::string& host_side) const {
  const Selector selector = SelectorFor(host_side);
  if (selector.empty()) return;
  std::set<std::string> labelled;
  if (!selector.labels.empty()) {
    const DaemonClient daemon(FindDaemon(flags_));
    for (std::string& host : daemon.SelectHosts({.labels = selector.labels}))
      labelled.insert(std::move(host));
  }
  const HostList hosts(selector.hosts);
  std::erase_if(results, [&](const Measurement& run) {
    const std::string host = CardOf(run).host;
    const std::string model = TextOr(run.environment, run.key.device == "cpu" ? "cpu" : "gpu");
    // A run that failed may not have got as far as reading the model.
    const bool is_model =
        MatchesModel(selector.model, model) || (model.empty() && run.outcome != Outcome::kOk);
    return !is_model || !(hosts.Matches(host) || hosts.Matches(run.key.host)) ||
           (!selector.labels.empty() && !labelled.contains(host));
  });
}

void GateSelection::KeepPeriod(std::vector<Measurement>& results) const {
  std::erase_if(
      results, [this](const Measurement& run) { return run.time && !period_.Contains(*run.time); });
}

Error GateSelection::NothingSelected(const std::string& side) {
  return {side,
          {"none of these results is selected", "widen --label, --model, --since or --until"}};
}

}  // namespace benchwatch::client
