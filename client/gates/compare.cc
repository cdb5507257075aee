#include <unistd.h>

#include <algorithm>
#include <map>

#include "client/commands.h"
#include "client/common.h"
#include "client/gates/gate_input.h"
#include "client/gates/side_reader.h"
#include "client/gates/unused_flags.h"
#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/compare/cards.h"
#include "core/compare/gate.h"
#include "core/report/comparison/renderings.h"

namespace benchwatch::client {
namespace {

// Drops the folders that all the sides' paths begin with.
void ShortenNames(std::vector<Side>& sides) {
  std::string shared = sides.front().name;
  for (const Side& side : sides) {
    shared.erase(
        std::mismatch(shared.begin(), shared.end(), side.name.begin(), side.name.end() - 1).first,
        shared.end());
  }
  if (shared.find(':') != std::string::npos) return;
  for (Side& side : sides) side.name.erase(0, shared.rfind('/') + 1);
}

// Makes a side of each run in a folder of many runs.
std::vector<Side> SplitByRun(Side all) {
  std::vector<Side> sides;
  std::map<std::string, std::size_t> positions;
  for (Measurement& result : all.results) {
    const auto [position, is_new] = positions.try_emplace(result.run, sides.size());
    if (is_new)
      sides.push_back(
          {result.run.empty() ? all.name : (ParseInteger(result.run) ? "run " : "") + result.run});
    sides[position->second].results.push_back(std::move(result));
  }
  return sides;
}

// Like rrperf's page, compares the newest two sides and uses the others as history.
ComparisonInput NewestTwo(std::vector<Side> sides) {
  if (sides.size() == 1) sides = SplitByRun(std::move(sides.front()));
  const auto latest = [](const Side& side) {
    return std::ranges::max_element(side.results, {}, &Measurement::time)->time;
  };
  if (std::ranges::all_of(sides, [&](const Side& side) { return latest(side).has_value(); })) {
    std::ranges::stable_sort(sides, {}, latest);
  }
  ComparisonInput input{.reference = {"nothing"}};
  for (std::size_t i = 0; i < sides.size(); ++i) {
    if (i + 2 == sides.size()) {
      input.reference = std::move(sides[i]);
    } else {
      (i + 1 == sides.size() ? input.candidates : input.history).push_back(std::move(sides[i]));
    }
  }
  if (!input.history.empty()) {
    input.notes.push_back("Only the newest two of " + std::to_string(sides.size()) +
                          " were compared; the others are in the charts.");
  }
  return input;
}

ComparisonInput InGivenOrder(std::vector<Side> sides) {
  ComparisonInput input{.reference = std::move(sides.front())};
  std::move(sides.begin() + 1, sides.end(), std::back_inserter(input.candidates));
  return input;
}

// Returns nothing if the files of a side have no results.
std::optional<ComparisonInput> ReadSides(SideReader& reader, const std::vector<std::string>& names,
                                         bool by_time) {
  auto sides = Collect(names, [&reader](const std::string& name) { return reader.Read(name); });
  if (std::ranges::any_of(sides, [](const Side& side) { return side.results.empty(); }))
    return std::nullopt;
  ShortenNames(sides);
  ComparisonInput input = by_time ? NewestTwo(std::move(sides)) : InGivenOrder(std::move(sides));
  reader.AddHistory(input);
  return input;
}

std::size_t CountSides(const std::vector<std::string>& names, const std::string& kind) {
  return static_cast<std::size_t>(std::ranges::count(names, kind, KindOfSide));
}

void UseCanaryMethod(const Settings& flags, ComparisonSettings& settings) {
  if (settings.method == ComparisonSettings::Method::kMood)
    throw flags.Mistake("method", {"a canary has a test of its own", "leave this out"});
  if (flags.Has("history")) {
    throw flags.Mistake("history", {"a canary learns the noise from its own runs and its control",
                                    "to read the runs from files, use --from"});
  }
  settings.method = ComparisonSettings::Method::kCanary;
}

ChartStyle ReadChartStyle(const Settings& flags) {
  const ChartStyle style{flags.Choice("x_value", {"timestamp", "commit"}) == "commit",
                         flags.Has("normalize"),
                         flags.Has("y_zero"),
                         flags.Has("plot_median"),
                         flags.Has("plot_min"),
                         flags.Has("exclude_boxplot"),
                         flags.Has("group_results")};
  if (style.group_results && !style.exclude_boxplot) {
    throw flags.Mistake(
        "group_results",
        {"the box plots of several solutions would hide each other", "add --exclude_boxplot"});
  }
  return style;
}

std::string Render(const ComparisonReport& report, const std::string& format,
                   const ChartStyle& style) {
  if (format == "console") return RenderConsole(report);
  if (format == "md") return RenderMarkdown(report);
  if (format == "resource_md") return RenderResourceMarkdown(report);
  if (format == "gemmdf") return RenderGemmTable(report);
  return format == "html" ? RenderHtml(report, style) : RenderEmailHtml(report);
}

ExitStatus RunCompare(const Settings& flags) {
  const std::string format =
      flags.Choice("format", {"console", "md", "resource_md", "html", "email_html", "gemmdf"})
          .value_or(isatty(STDOUT_FILENO) != 0 ? "console" : "md");
  if (flags.Has("json") && flags.Has("format"))
    throw flags.Mistake("format", {"--json was asked for as well", "choose one"});
  WarnOfIneffectiveFlags(flags, format);
  const ChartStyle style = ReadChartStyle(flags);
  ComparisonSettings settings = ReadComparisonSettings(flags);
  if (flags.Choice("method", {"runs", "mood"}) == "mood")
    settings.method = ComparisonSettings::Method::kMood;
  const std::vector<std::string> names = flags.List("sides");
  if (names.size() < 2 && format != "html") {
    throw flags.Mistake("sides", {"there is nothing to compare this with",
                                  "name a reference, and then a candidate"});
  }

  const bool is_gate = flags.Has("fail") || flags.Has("fail_on");
  const bool is_canary = names.size() > 1 && CountSides(names, "env") == names.size();
  if (is_canary) UseCanaryMethod(flags, settings);

  SideReader reader(flags);
  // Two sides are a reference and a candidate, a gate must judge what it was asked to, and versions
  // are named in their order.
  const bool keeps_order = names.size() == 2 || is_gate || CountSides(names, "revision") > 0;
  const bool by_time = format == "html" && (names.size() == 1 || !keeps_order);
  std::optional<ComparisonInput> read =
      is_canary ? reader.ReadCanarySides(names) : ReadSides(reader, names, by_time);
  if (!read) return MoreUrgent(reader.status(), ExitStatus::kNoVerdict);
  ComparisonInput& input = *read;
  WarnOfUnusedReadingFlags(flags, input);
  RequireKnownCounters(flags, settings, input);
  NoteBadFiles(reader.status(), input);
  MarkPools(input, flags.Text("pool").value_or(""));
  JoinSides(input);

  const ComparisonReport report = Compare(input, std::move(settings));
  WarnOfUnmatchedSelectors(flags, report);
  flags.Has("json") ? PrintJson(ToJson(report)) : Print(Render(report, format, style));
  ExitStatus status = MoreUrgent(reader.status(), is_gate ? StatusOf(report) : ExitStatus::kFine);
  if (report.counts.compared == 0 && names.size() > 1) {
    status =
        MoreUrgent(status, Complain(Error({"no benchmark is on every side",
                                           "see their names and params with `benchwatch import "
                                           "--dry-run`; --benchmark gives CSV files one name"})));
  }
  return status;
}

}  // namespace

Command CompareCommand() {
  return {.name = "compare",
          .summary = "Compare candidates with a reference: files, versions, machines or drivers",
          .examples = {"benchwatch compare main/ branch/ --fail --fail-on missing",
                       "benchwatch compare runs/2026-03-* --format html > report.html",
                       "benchwatch compare v1.4 v1.5 HEAD~1",
                       "benchwatch compare env:driver=550.90 env:driver=560.35 --fail",
                       "benchwatch compare host:rig-07 host:rig-08"},
          .options = WithJudgingOptions(
              {Required(Repeatable(
                   {"sides", "SIDE",
                    "The reference, then the candidates: a path, a git revision, run:NAME, "
                    "commit:HASH, host:HOSTS, branch:NAME or env:NAME=VALUE"})),
               {"--format", "NAME",
                "console, md, resource_md, html, email_html or gemmdf (console on a terminal, else "
                "md)"},
               {"--method", "runs|mood", "Test run medians, or all samples as rrperf does (runs)"},
               {"--fail", "", "Exit with 1 for a regression or a wrong result"},
               Repeatable({"--history", "PATH", "Earlier results, to learn the noise from"}),
               Repeatable(
                   {"--from", "PATH",
                    "Take the sides that are not paths from these results, in place of a daemon"}),
               {"--last", "N", "Runs of each series that host:, branch: and env: take (10)"},
               {"--x_value", "timestamp|commit", "html: the x axis (timestamp)"},
               {"--normalize", "", "html: divide by the first run's median"},
               {"--y_zero", "", "html: start the y axis at 0"},
               {"--plot_median", "", "html: add a line of medians"},
               {"--plot_min", "", "html: add a line of minima"},
               {"--exclude_boxplot", "", "html: draw no box plots"},
               {"--group_results", "",
                "html: one chart for each problem, with a line for each solution"}}),
          .run = RunCompare};
}

}  // namespace benchwatch::client
