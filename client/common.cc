#include "client/common.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <limits>

#include "client/selectors.h"
#include "core/base/text.h"
#include "core/import/reading_settings.h"
#include "core/os/descriptor.h"
#include "core/os/environment.h"
#include "core/rpc/daemon_client.h"

namespace benchwatch::client {

std::string LocalStateFolder() {
  const std::string home = EnvironmentVariable("HOME").value_or(".");
  return EnvironmentVariable("XDG_STATE_HOME").value_or(home + "/.local/state") + "/benchwatch";
}

Address FindDaemon(const Settings& flags) {
  const auto chosen = ChosenAddress(flags);
  for (const char* key : {"token_file", "authority"}) {
    if (!flags.Has(key) || (chosen && chosen->IsTcp())) continue;
    Complain(
        Error(flags.PlaceOf(key), {"this has no effect, because the daemon is on a local socket",
                                   "name a daemon on TCP with --server HOST:PORT"}));
  }
  if (chosen) return *chosen;
  std::vector<std::string> tried;
  for (const std::string& folder : {LocalStateFolder(), std::string(kDaemonStateFolder)}) {
    Address address = AddressInFolder(folder);
    const std::string why = WhyUnreachable(address);
    if (why.empty()) return address;
    tried.push_back(fmt::format("{} ({})", address.ToString(), why));
  }
  throw UnreachableError(Join(tried, " or "));
}

void WarnOfStoreProblem(const DaemonClient& daemon) {
  const std::string problem = daemon.GetSummary().store_problem;
  if (!problem.empty()) Complain(Error("the daemon's store has a problem", {problem}));
}

Option JsonOption() { return {"--json", "", "Print JSON"}; }

Option Required(Option option) {
  option.required = true;
  return option;
}

Option Repeatable(Option option) {
  option.repeats = true;
  return option;
}

std::vector<Option> WithFileOptions(std::vector<Option> own) {
  own.insert(own.begin(),
             Required(Repeatable(
                 {"paths", "PATH", "Result files, folders of them, or - for standard input"})));
  for (Option& option : ReadingOptions()) own.push_back(std::move(option));
  return own;
}

std::vector<Option> WithFilterOptions(const std::vector<Option>& options) {
  std::vector<Option> own{{"--series", "ID", "Only the series with this number"}};
  own.insert(own.end(), options.begin(), options.end());
  std::vector<Option> all = WithSelectorOptions(own);
  all.insert(
      all.begin(),
      Repeatable({"words", "WORD",
                  "Only series with all of these in their benchmark, params, host or device"}));
  return all;
}

SeriesFilter ReadFilter(const Settings& flags) {
  const std::string words = Join(flags.List("words"), " ");
  if (!IsUtf8(words)) {
    throw flags.Mistake("words",
                        {"this is not UTF-8, as all stored names are", "use a UTF-8 terminal"});
  }
  SeriesFilter filter = FilterFor(ReadSelector(flags));
  filter.words = Split(words, " ");
  filter.id = flags.Integer("series", 1, std::numeric_limits<int>::max()).value_or(0);
  return filter;
}

void WarnIfNothingMatches(const DaemonClient& daemon, const SeriesFilter& filter) {
  if (filter == SeriesFilter()) return;
  const bool by_host_alone = filter.words.empty() && filter.id == 0;
  if (by_host_alone && !daemon.GetStatus(filter, 1).hosts.empty()) return;
  if (daemon.GetHistory({.filter = filter, .most_series = 1, .most_runs = 1}).matching > 0) return;
  Selector selector = filter.selector;
  if (!filter.host.empty()) selector.hosts = filter.host;
  const bool by_name_alone = selector.labels.empty() && selector.model.empty();
  const std::string hosts = by_name_alone ? selector.hosts : ToString(selector);
  Complain(Error({by_host_alone ? "no host matches \"" + hosts + "\"" : "no series matches",
                  "see which there are with `benchwatch status`"}));
}

void Print(std::string_view text) { WriteAll(STDOUT_FILENO, text, "standard output"); }

void PrintJson(const Json& json) { Print(json.DumpIndented() + "\n"); }

int TerminalColumns() {
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 100;
}

}  // namespace benchwatch::client
