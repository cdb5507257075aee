#include "daemon/notify/config.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "daemon/notify/report_schedule.h"

namespace benchwatch::daemon {
namespace {

using namespace std::chrono_literals;

// Long enough for the other jobs of a GPU to report.
constexpr Duration kDefaultGroupWait = 5s;

std::string ChooseName(const Settings& table, const std::string& kind,
                       const std::vector<Channel>& channels) {
  const auto taken = [&channels](const std::string& name) {
    return std::ranges::any_of(
        channels, [&name](const Channel& channel) { return channel.route.channel == name; });
  };
  std::string name = table.Text("name").value_or(kind);
  if (table.Has("name") && taken(name)) {
    throw table.Mistake("name", {fmt::format("a channel named \"{}\" exists already", name),
                                 "give each channel its own name"});
  }
  for (int number = 2; taken(name); ++number) name = fmt::format("{}-{}", kind, number);
  return name;
}

Route ReadRoute(const Settings& table, std::string name) {
  if (table.Has("severity") && table.Has("severities")) {
    throw table.Mistake("severities", {"there is a severity too, which is the lowest one to tell",
                                       "keep one of them"});
  }
  return {.channel = std::move(name),
          .group_wait = table.Time("group_wait", 0s).value_or(kDefaultGroupWait),
          .remind_every = table.Time("remind_every", 1min),
          .send_resolved = table.Switch("send_resolved").value_or(true),
          .least_severity = ReadSeverity(table, "severity").value_or(Severity::kInfo),
          .pattern = ReadPattern(table),
          .report_at = ReadReportTime(table),
          .severities = ReadSeverities(table, "severities"),
          .takes_rest = table.Switch("rest").value_or(false)};
}

// A channel that gets everything, as the log does, leaves the rest as it is.
void DefineTheRest(std::vector<Channel>& channels) {
  std::vector<Route> selective;
  for (const auto& [route, notifier] : channels) {
    const bool selects = route.pattern != SeriesPattern() || !route.severities.empty() ||
                         route.least_severity != Severity::kInfo;
    if (selects && !route.takes_rest) selective.push_back(route);
  }
  for (Channel& channel : channels) {
    if (channel.route.takes_rest) channel.route.others = selective;
  }
}

}  // namespace

std::vector<Channel> ReadChannels(const std::vector<Settings>& tables, const Clock& clock,
                                  const Log& log) {
  std::vector<std::string> common_keys = PatternKeys();
  common_keys.insert(common_keys.end(), {"kind", "name", "group_wait", "remind_every",
                                         "send_resolved", "severity", "severities", "rest"});
  const std::vector<NotifierKind> kinds = NotifierKinds();
  std::vector<Channel> channels;
  channels.push_back({{.channel = "log"}, MakeLogNotifier(log)});
  for (const Settings& table : tables) {
    const NotifierKind& kind = table.Kind(kinds, common_keys);
    Channel channel{ReadRoute(table, ChooseName(table, kind.name, channels)),
                    kind.make({table, clock})};
    if (!channel.route.send_resolved && channel.notifier->limits().repeat_every) {
      throw table.Mistake("send_resolved", {"Alertmanager must hear when an alert ends",
                                            "set this in its own receivers instead"});
    }
    channels.push_back(std::move(channel));
  }
  DefineTheRest(channels);
  return channels;
}

std::string Describe(const Route& route) {
  std::string text =
      fmt::format("notify {} after {}", route.channel, FormatDuration(route.group_wait));
  if (route.pattern != SeriesPattern()) text += ", for " + ToString(route.pattern);
  if (route.least_severity != Severity::kInfo) {
    text += fmt::format(", from {} up", ToString(route.least_severity));
  }
  if (!route.severities.empty()) {
    const auto name = [](Severity severity) { return std::string(ToString(severity)); };
    text += ", only " + Join(Collect(route.severities, name), " and ");
  }
  if (!route.others.empty()) {
    text += ", except what goes to " + Join(Collect(route.others, &Route::channel), " or ");
  }
  if (route.remind_every) text += ", reminding every " + FormatDuration(*route.remind_every);
  if (!route.send_resolved) text += ", without resolutions";
  if (route.report_at) text += ", with a report each " + FormatReportTime(*route.report_at);
  return Printable(text);
}

}  // namespace benchwatch::daemon
