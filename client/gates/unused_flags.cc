#include "client/gates/unused_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "client/gates/side_reader.h"
#include "core/compare/cards.h"
#include "core/import/reading_settings.h"

namespace benchwatch::client {

void WarnOfIneffectiveFlags(const Settings& flags, const std::string& format) {
  const auto warn = [&flags](const std::string& key, const Problem& problem) {
    if (flags.Has(key)) Complain(flags.Mistake(key, problem));
  };
  if (format != "html") {
    for (const char* key : {"x_value", "normalize", "y_zero", "plot_median", "plot_min",
                            "exclude_boxplot", "group_results"}) {
      warn(key, {"this has no effect, because only the HTML page has charts",
                 "add --format html, or leave it out"});
    }
    if (flags.Text("method") == "mood")
      warn("history", {"this has no effect, because Mood's test uses no history",
                       "leave out this or --method mood"});
  }
  std::set<std::string> kinds;
  for (const std::string& name : flags.List("sides")) kinds.insert(KindOfSide(name));
  if (!kinds.contains("host") && !kinds.contains("branch") && !kinds.contains("env")) {
    warn("last", {"this has no effect, because no side is host:, branch: or env:", "leave it out"});
  }
  if (kinds == std::set<std::string>{""})
    warn("from", {"this has no effect, because every side is a path", "leave it out"});
  // What looks like a revision may be a misspelt path.
  if (ReadsFiles(flags) || kinds.contains("revision")) return;
  for (const Option& option : ReadingOptions()) {
    std::string key = option.name.substr(2);
    std::ranges::replace(key, '-', '_');
    // Without files, --host selects among the stored results.
    if (key == "host" && kinds != std::set<std::string>{"host"}) continue;
    warn(key, {"this has no effect, because it describes files and no side is one",
               "leave it out, or compare files from `benchwatch export`"});
  }
}

void WarnOfUnusedReadingFlags(const Settings& flags, const ComparisonInput& input) {
  const ReadingSettings given = ReadReadingSettings(flags);
  const auto expect = [&](const char* key, const auto& has_value) {
    const auto is_in = [&has_value](const Side& side) {
      return std::ranges::any_of(side.results, has_value);
    };
    if (!flags.Has(key) || is_in(input.reference) || std::ranges::any_of(input.candidates, is_in) ||
        std::ranges::any_of(input.history, is_in)) {
      return;
    }
    Complain(Error(flags.PlaceOf(key),
                   {"this had no effect, because every result has a value of its own",
                    "leave it out; it only fills in what results lack, and selects nothing"}));
  };
  using Run = const Measurement&;
  if (flags.Has("paths") || ReadsFiles(flags)) {
    expect("host",
           [&](Run run) { return CardOf(run).host == given.host || run.key.host == given.host; });
  }
  expect("commit", [&](Run run) { return run.commit == given.commit; });
  expect("branch", [&](Run run) { return run.key.branch == given.branch; });
  expect("time", [&](Run run) { return run.time == given.time; });
  expect("benchmark", [&](Run run) { return run.key.benchmark == given.benchmark; });
  expect("unit", [&](Run run) { return run.unit == given.unit; });
  expect("better", [&](Run run) { return run.better == given.better; });
  expect("param", [&](Run run) { return std::ranges::includes(run.key.params, given.params); });
}

void WarnOfUnmatchedSelectors(const Settings& flags, const ComparisonReport& report) {
  for (const std::string& priority : report.settings.priorities) {
    const auto fits = [&priority](const Benchmark& one) {
      return PriorityOf(one.match.key, {priority}) == 0;
    };
    if (std::ranges::any_of(report.benchmarks, fits)) continue;
    Complain(
        Error("--priority", {fmt::format("no benchmark matches \"{}\"", priority),
                             "see their names and params with `benchwatch import --dry-run`"}));
  }
  const auto has_history = [](const Benchmark& one) { return !one.match.history.empty(); };
  if (flags.Has("history") && report.settings.method != ComparisonSettings::Method::kBaseline &&
      std::ranges::none_of(report.benchmarks, has_history)) {
    Complain(Error("--history", {"this holds no further run of these benchmarks on these machines",
                                 "if machines come and go, add --pool NAME"}));
  }
}

}  // namespace benchwatch::client
