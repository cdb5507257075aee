#include <unistd.h>

#include <algorithm>
#include <map>

#include "client/common.h"
#include "client/results/commands.h"
#include "client/results/judging.h"
#include "client/results/stored.h"
#include "core/base/text.h"
#include "core/report/comparison/renderings.h"

namespace benchwatch {
namespace {

// Gathers the sides that the user named, from files and from the daemon.
class Sides {
 public:
  explicit Sides(const Settings& flags)
      : flags_(flags),
        reading_(ReadReadingSettings(flags)),
        last_runs_(flags.Integer("last", 1, 10'000).value_or(10)) {}

  Side Read(const std::string& name) {
    const std::string kind = name.substr(0, name.find(':'));
    const bool is_stored =
        kind != name && access(name.c_str(), F_OK) != 0 &&
        (kind == "run" || kind == "commit" || kind == "host" || kind == "branch");
    if (!is_stored) return ReadSide({name}, reading_, status_);
    const std::string value = name.substr(kind.size() + 1);
    if (value.empty() || !IsUtf8(value))
      throw InputError(name, {"this names no " + kind, "write it after the colon"});
    Side side{name,
              kind == "run" || kind == "commit" ? Selected(kind, value) : Latest(kind, value)};
    if (side.results.empty())
      throw Error(name,
                  {"the daemon has no such results", "see what it has with `benchwatch status`"});
    return side;
  }

  // Tells of the noise in the reference's benchmarks.
  void AddHistory(Contest& contest) {
    if (flags_.Has("history")) {
      contest.history.push_back(ReadHistory(flags_, contest, status_));
    } else if (stored_) {
      contest.history.push_back(StoredHistory(contest));
    }
  }

  [[nodiscard]] ExitStatus status() const { return status_; }

 private:
  StoredResults& Stored() { return stored_ ? *stored_ : stored_.emplace(FindDaemon(flags_)); }

  std::vector<Measurement> Selected(const std::string& kind, const std::string& value) {
    std::vector<Measurement> results;
    Stored().Export(kind == "run" ? ExportQuery{.run = value} : ExportQuery{.commit = value},
                    [&](std::vector<Measurement> page) {
                      std::move(page.begin(), page.end(), std::back_inserter(results));
                    });
    return results;
  }

  std::vector<Measurement> Latest(const std::string& kind, const std::string& value) {
    const std::string branch = kind == "host" || value == Stored().MainBranch() ? "" : value;
    const SeriesFilter filter =
        kind == "host" ? SeriesFilter{.host = value} : SeriesFilter{.words = Split(branch, " ")};
    const Histories found = Stored().daemon().GetStatus(filter, kMostListedSeries).latest;
    if (found.matching > std::ssize(found.series)) {
      throw Error(kind + ":" + value, {"there are too many series to compare at once",
                                       "compare files from `benchwatch export`"});
    }
    std::vector<Measurement> results;
    for (const SeriesHistory& history : found.series) {
      if (history.series.key.branch != branch) continue;
      for (Measurement& result : Stored().Latest(history.series, last_runs_))
        results.push_back(std::move(result));
    }
    return results;
  }

  Side StoredHistory(const Contest& contest) {
    std::map<SeriesKey, const Measurement*> earliest;
    for (const Measurement& result : contest.reference.results)
      earliest.try_emplace(result.key, &result);
    std::set<std::string> judged;
    for (const Side& side : contest.candidates) {
      for (const Measurement& result : side.results) judged.insert(result.id);
    }
    Side history{"stored history"};
    for (const auto& [key, first] : earliest) {
      const SeriesHistory* known = Stored().Find(key);
      if (known == nullptr) continue;
      for (Measurement& run : Stored().Summaries(known->series, kHistoryRuns, first->time)) {
        // A summary does not say what its machine was like.
        run.environment = first->environment;
        if (run.id != first->id && !judged.contains(run.id))
          history.results.push_back(std::move(run));
      }
    }
    return history;
  }

  const Settings& flags_;
  ReadingSettings reading_;
  int last_runs_;
  std::optional<StoredResults> stored_;
  ExitStatus status_ = ExitStatus::kFine;
};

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

// One tree of many runs, as a side for each.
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

// As rrperf's page has it: the newest two are compared, and the others are their history.
Contest NewestTwo(std::vector<Side> sides) {
  if (sides.size() == 1) sides = SplitByRun(std::move(sides.front()));
  std::vector<std::pair<std::optional<TimePoint>, std::size_t>> order;
  for (const Side& side : sides) {
    std::optional<TimePoint> latest;
    for (const Measurement& result : side.results) latest = std::max(latest, result.time);
    order.emplace_back(latest, order.size());
  }
  if (std::all_of(order.begin(), order.end(),
                  [](const auto& side) { return side.first.has_value(); })) {
    std::sort(order.begin(), order.end());
  }
  Contest contest{.reference = {"nothing"}};
  for (std::size_t i = 0; i < order.size(); ++i) {
    Side& side = sides[order[i].second];
    if (i + 2 == order.size()) {
      contest.reference = std::move(side);
    } else {
      (i + 1 == order.size() ? contest.candidates : contest.history).push_back(std::move(side));
    }
  }
  return contest;
}

Contest InGivenOrder(std::vector<Side> sides) {
  Contest contest{.reference = std::move(sides.front())};
  std::move(sides.begin() + 1, sides.end(), std::back_inserter(contest.candidates));
  return contest;
}

ChartStyle ReadChartStyle(const Settings& flags) {
  const ChartStyle style{flags.Choice("x_value", {"timestamp", "commit"}) == "commit",
                         flags.Has("normalize"),
                         flags.Has("y_zero"),
                         flags.Has("plot_median"),
                         flags.Has("plot_min"),
                         flags.Has("exclude_boxplot"),
                         flags.Has("group_results")};
  if (style.group_results && !style.exclude_boxplot && flags.Text("format") == "html") {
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
  if (flags.Has("format") && flags.Has("json"))
    throw flags.Mistake("format", {"--json was asked for as well", "choose one"});
  const ChartStyle style = ReadChartStyle(flags);
  ComparisonSettings settings = ReadComparisonSettings(flags);
  if (flags.Choice("method", {"runs", "mood"}) == "mood")
    settings.method = ComparisonSettings::Method::kMood;
  const std::vector<std::string> names = flags.List("sides");
  if (names.size() < 2 && format != "html") {
    throw flags.Mistake("sides", {"there is nothing to compare this with",
                                  "name a reference, and then a candidate"});
  }

  Sides reader(flags);
  std::vector<Side> sides;
  sides.reserve(names.size());
  for (const std::string& name : names) sides.push_back(reader.Read(name));
  if (std::any_of(sides.begin(), sides.end(),
                  [](const Side& side) { return side.results.empty(); }))
    return reader.status();
  ShortenNames(sides);
  // A gate must judge what it was asked to, whatever is drawn.
  const bool by_time = format == "html" && (names.size() == 1 || !flags.Has("fail"));
  Contest contest = by_time ? NewestTwo(std::move(sides)) : InGivenOrder(std::move(sides));
  reader.AddHistory(contest);
  JoinSides(contest);

  const ComparisonReport report = Compare(contest, std::move(settings));
  flags.Has("json") ? PrintJson(ToJson(report)) : Print(Render(report, format, style));
  ExitStatus status =
      MoreUrgent(reader.status(), flags.Has("fail") ? StatusOf(report) : ExitStatus::kFine);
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
  return {
      .name = "compare",
      .summary = "Compare candidates with a reference: files, folders, or what the daemon holds",
      .examples = {"benchwatch compare main/ branch/ --fail",
                   "benchwatch compare runs/2026-03-* --format html > report.html",
                   "benchwatch compare commit:1a2b3c4 commit:5d6e7f8",
                   "benchwatch compare host:rig-07 host:rig-08"},
      .options = WithJudgingOptions(
          {{.name = "sides",
            .value = "SIDE",
            .help = "The reference, then the candidates: a path, run:NAME, commit:HASH, host:NAME "
                    "or branch:NAME",
            .required = true,
            .repeats = true},
           {"--format", "NAME",
            "console, md, resource_md, html, email_html or gemmdf (console on a terminal, else "
            "md)"},
           {"--method", "runs|mood", "Test run medians, or all samples as rrperf does (runs)"},
           {"--fail", "", "Exit with 1 for a regression or a wrong result"},
           {.name = "--history",
            .value = "PATH",
            .help = "Earlier results, to learn the noise from",
            .repeats = true},
           {"--last", "N", "Runs of each series that host: and branch: take (10)"},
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

}  // namespace benchwatch
