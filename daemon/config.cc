#include "daemon/config.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "daemon/notify/log_notifier.h"
#include "daemon/notify/notifier_kinds.h"

namespace benchwatch {
namespace {

using namespace std::chrono_literals;

// Long enough for the other jobs of a GPU to report.
constexpr Duration kDefaultGroupWait = 5s;

std::optional<Address> ReadListen(const Settings& listen) {
  for (const char* key : {"grpc", "http"}) {
    if (!listen.Has(key)) continue;
    throw listen.Mistake(key, {.cause = "this release has no tokens, so it does not listen on TCP",
                               .remedy = "remove this line, and use the Unix socket"});
  }
  listen.AllowOnly({"socket"});
  const auto path = listen.Text("socket");
  return path ? std::optional(Address{AbsolutePath(*path)}) : std::nullopt;
}

void ReadDetection(const Settings& file, WatchSettings& watch) {
  const Settings table = file.Table("detection");
  std::vector<std::string> keys = Rules::DefaultKeys();
  keys.insert(keys.end(),
              {"confirm", "confirm_spacing", "confirm_within", "silent_after", "overdue_after"});
  table.AllowOnly(keys);
  watch.rules = Rules(table, file.Tables("rule"));
  watch.confirm = table.Switch("confirm").value_or(watch.confirm);
  watch.confirm_spacing = table.Time("confirm_spacing", 10ms).value_or(watch.confirm_spacing);
  watch.confirm_within = table.Time("confirm_within", 1s).value_or(watch.confirm_within);
  watch.silent_after = table.Time("silent_after", 30s).value_or(watch.silent_after);
  watch.overdue_after = table.Time("overdue_after", 1min).value_or(watch.overdue_after);
}

void ReadNotify(const Settings& table, DaemonConfig& config) {
  const std::vector<NotifierKind> kinds = NotifierKinds();
  const NotifierKind& kind = table.Kind(kinds, {"kind", "name", "group_wait"});

  std::vector<Route>& routes = config.watch.routes;
  const auto taken = [&routes](const std::string& name) {
    return std::ranges::find(routes, name, &Route::channel) != routes.end();
  };
  std::string name = table.Text("name").value_or(kind.name);
  if (table.Has("name") && taken(name)) {
    throw table.Mistake("name",
                        {.cause = fmt::format("a channel named \"{}\" exists already", name),
                         .remedy = "give each channel its own name"});
  }
  for (int number = 2; taken(name); ++number) name = fmt::format("{}-{}", kind.name, number);

  routes.push_back({name, table.Time("group_wait", 0s).value_or(kDefaultGroupWait)});
  config.notifiers.push_back(kind.make(table));
}

}  // namespace

DaemonConfig ReadDaemonConfig(const Settings& file, const Log& log) {
  file.AllowOnly({"main_branch", "listen", "detection", "rule", "notify"});
  DaemonConfig config{.address = ReadListen(file.Table("listen"))};
  config.watch.main_branch = file.Text("main_branch").value_or(config.watch.main_branch);

  ReadDetection(file, config.watch);

  config.watch.routes.push_back({.channel = "log"});
  config.notifiers.push_back(std::make_unique<LogNotifier>(log));
  for (const Settings& table : file.Tables("notify")) ReadNotify(table, config);
  return config;
}

std::string DescribeConfig(const DaemonConfig& config) {
  const WatchSettings& watch = config.watch;
  std::string text =
      fmt::format("main branch: {}\n{}", Printable(watch.main_branch), watch.rules.Describe());
  text += watch.confirm ? fmt::format("extra runs: {} apart, within {}\n",
                                      FormatDuration(watch.confirm_spacing),
                                      FormatDuration(watch.confirm_within))
                        : "extra runs: none\n";
  text += fmt::format("silent after {}, overdue after {}\n", FormatDuration(watch.silent_after),
                      FormatDuration(watch.overdue_after));
  if (config.address) text += fmt::format("socket: {}\n", Printable(config.address->socket_path));
  for (const Route& route : config.watch.routes) {
    text += fmt::format("notify {} after {}\n", Printable(route.channel),
                        FormatDuration(route.group_wait));
  }
  return text;
}

}  // namespace benchwatch
