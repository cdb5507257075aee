#include <fmt/core.h>

#include <limits>

#include "client/commands.h"
#include "client/common.h"
#include "client/decisions/decide.h"
#include "client/decisions/unknown_hosts.h"
#include "client/selectors.h"
#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/compare/labels.h"
#include "core/json/view_json.h"
#include "core/report/table.h"
#include "core/rpc/daemon_client.h"

namespace benchwatch::client {
namespace {

void RefuseFlagsBeside(const Settings& flags, const char* chosen,
                       const std::vector<std::string>& others) {
  for (const std::string& key : others) {
    if (!flags.Has(key)) continue;
    throw flags.Mistake(key, {fmt::format("this does not go with {}", chosen), "leave one out"});
  }
}

bool HasWindowSelection(const Settings& flags) {
  return flags.Has("hosts") || !ReadSelector(flags).empty();
}

ExitStatus ListMaintenance(const Settings& flags) {
  const Selector selector = HasWindowSelection(flags) ? ReadRequiredSelector(flags) : Selector();
  const Status status = DaemonClient(FindDaemon(flags)).GetStatus(FilterFor(selector), 1);
  if (flags.Has("json")) {
    PrintJson(Json::Array(status.maintenance, [](const Action& one) { return ToJson(one); }));
    return ExitStatus::kFine;
  }
  Table table({{"ID", true},
               {"STATE"},
               {"FROM (UTC)"},
               {"UNTIL"},
               {"HOSTS", true},
               {"SELECTION"},
               {"WHO"},
               {"WHY"}});
  for (const Action& window : status.maintenance) {
    const TimePoint begins = window.starts.value_or(window.time);
    table.AddRow({std::to_string(window.id), begins > status.time ? "planned" : "in force",
                  FormatSeconds(begins), FormatSeconds(window.expires.value_or(begins)),
                  std::to_string(window.affected), ToString(window.pattern), window.who,
                  window.why});
  }
  Print(status.maintenance.empty() ? "No maintenance is planned or in force.\n" : table.Render());
  return ExitStatus::kFine;
}

ExitStatus PlanWindow(const Settings& flags) {
  const Selector selector = ReadRequiredSelector(flags);
  const TimePoint now = SystemClock().Now();
  const auto starts = ReadMoment(flags, "from", now, Counted::kAhead);
  auto ends = ReadMoment(flags, "until", now, Counted::kAhead);
  if (ends) RefuseFlagsBeside(flags, "--until", {"for"});
  if (const auto length = flags.Time("for", std::chrono::seconds(1))) {
    ends = starts.value_or(now) + *length;
  }
  if (!ends) {
    throw flags.Mistake("for", {"maintenance must end",
                                "say when, as in --for 4h, or see what is planned with --list"});
  }
  Action action{.kind = ActionKind::kMaintenance, .pattern = PatternFor(selector), .expires = ends};
  if (starts != now) action.starts = starts;  // The daemon's clock decides when "now" is.
  const std::vector<std::string> unknown = UnknownHosts(
      selector.hosts, DaemonClient(FindDaemon(flags)).SelectHosts({.hosts = selector.hosts}));
  const ExitStatus status = Decide(flags, action);
  // This is no error, since a machine that is new joins the window.
  if (!unknown.empty()) {
    Complain(
        Error({"the window is set, but no host in service matches " + Printable(FirstFew(unknown)),
               "if a name is misspelt, set another window for the right one; "
               "`benchwatch status` lists the hosts"}));
  }
  return status;
}

ExitStatus Maintain(const Settings& flags) {
  if (const auto id = flags.Integer("end", 1, std::numeric_limits<int>::max())) {
    RefuseFlagsBeside(flags, "--end",
                      {"hosts", "host", "label", "model", "from", "for", "until", "list"});
    return Decide(flags, {.kind = ActionKind::kEndMaintenance, .undoes = *id});
  }
  if (flags.Has("list")) RefuseFlagsBeside(flags, "--list", {"from", "for", "until"});
  const bool has_time = flags.Has("from") || flags.Has("for") || flags.Has("until");
  const bool plans = has_time || (HasWindowSelection(flags) && !flags.Has("list"));
  return plans ? PlanWindow(flags) : ListMaintenance(flags);
}

}  // namespace

Command MaintenanceCommand() {
  return {
      .name = "maintenance",
      .summary = "Stop measuring, alerts and drains while machines are worked on",
      .examples = {"benchwatch maintenance 'gpu[01-12]' --for 4h --why 'new driver'",
                   "benchwatch maintenance --label rack=3 --from 2026-03-07T08:00+01:00 --for 1d",
                   "benchwatch maintenance --list", "benchwatch maintenance --end 7"},
      .options = WithHostsArgument(WithActionOptions(
          {{"--from", "TIME", "When it begins, such as 2026-03-07T08:00Z, or 2h from now (now)"},
           {"--for", "TIME", "How long it lasts"},
           {"--until", "TIME", "When it ends, in place of --for"},
           {"--list", "", "List the windows that are planned or in force"},
           {"--end", "ID", "End or cancel the window with this number"}})),
      .run = Maintain};
}

}  // namespace benchwatch::client
