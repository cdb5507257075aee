#include "client/gates/side_reader.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <ranges>

#include "client/gates/canary_reader.h"
#include "core/base/text.h"
#include "core/compare/cards.h"
#include "core/git/checkout.h"
#include "core/model/commits/commit_range.h"
#include "core/model/commits/forge.h"

namespace benchwatch::client {
namespace {

// Keeps each card's `count` latest runs of each series that are not excluded.
void KeepLastRuns(int count, std::vector<Measurement>& runs) {
  std::map<std::pair<SeriesKey, Card>, int> taken;
  std::vector<Measurement> kept;
  for (Measurement& run : std::views::reverse(runs)) {
    if (!run.excluded && ++taken[{run.key, CardOf(run)}] <= count) kept.push_back(std::move(run));
  }
  runs.assign(kept.rbegin(), kept.rend());
}

bool HasRevisionSyntax(const std::string& text) {
  return text == "HEAD" ||
         (!text.starts_with('~') && text.find_first_of("~^") != std::string::npos);
}

}  // namespace

std::string KindOfSide(const std::string& name) {
  if (name == "-" || access(name.c_str(), F_OK) == 0 || errno == EACCES) return "";
  for (const char* kind : {"run", "commit", "host", "branch", "env"}) {
    if (name.starts_with(std::string(kind) + ":")) return kind;
  }
  return "revision";
}

bool ReadsFiles(const Settings& flags) {
  return flags.Has("history") || flags.Has("from") ||
         std::ranges::any_of(flags.List("sides"),
                             [](const std::string& name) { return KindOfSide(name).empty(); });
}

SideReader::SideReader(const Settings& flags)
    : flags_(flags),
      last_runs_(flags.Integer("last", 1, 10'000).value_or(kDefaultLastRuns)),
      selection_(flags, ReadsFiles(flags)),
      source_(flags, selection_, status_) {}

Side SideReader::Read(const std::string& name) {
  const std::string kind = KindOfSide(name);
  if (kind.empty()) return ReadPath(name);
  const std::string value = kind == "revision" ? name : name.substr(kind.size() + 1);
  if (value.empty() || !IsUtf8(value))
    throw InputError(name, {"this names no " + kind, "write it after the colon"});
  Side side{name};
  if (kind == "run") {
    side.results = Counted(name, {.run = value});
  } else if (kind == "env") {
    side.results = ReadEnvironmentRuns(source_, ParseEnvironmentSide(name), last_runs_);
    KeepLastRuns(last_runs_, side.results);
  } else if (kind == "host" || kind == "branch") {
    side.results = Latest(name);
    KeepLatestStack(side, notes_);
  } else {
    if (kind == "commit") side.results = OfCommit(name, value);
    if (side.results.empty()) side.results = OfRevision(name, value);
    LeaveOutDirtyRuns(side, notes_);
  }
  if (side.results.empty()) {
    throw Error(name, {source_.name() + " has no such results",
                       source_.files() ? "see what it has with `benchwatch import --dry-run`"
                                       : "see what it has with `benchwatch status`"});
  }
  return side;
}

ComparisonInput SideReader::ReadCanarySides(const std::vector<std::string>& names) {
  return ReadCanary(source_, names, last_runs_);
}

void SideReader::AddHistory(ComparisonInput& input) {
  input.notes.insert(input.notes.end(), notes_.begin(), notes_.end());
  if (flags_.Has("history")) {
    input.history.push_back(ReadHistory(flags_, input, status_));
  } else if (source_.files()) {
    Side& history = input.history.emplace_back(Side{"--from", source_.SelectOnMain({})});
    const std::set<std::string> judged = JudgedIds(input);
    std::erase_if(history.results, [&](const Measurement& run) { return judged.contains(run.id); });
  } else if (source_.has_asked_daemon()) {
    input.history.push_back(StoredHistory(input));
  }
}

Side SideReader::ReadPath(const std::string& path) {
  Side side = ReadSide({path}, ReadReadingSettings(flags_), status_);
  if (side.results.empty()) return side;
  selection_.KeepSelectedMachines(side.results);
  selection_.KeepPeriod(side.results);
  if (side.results.empty()) throw GateSelection::NothingSelected(side.name);
  return side;
}

std::vector<Measurement> SideReader::Counted(const std::string& name, const ExportQuery& query) {
  std::vector<Measurement> results = source_.Select(query);
  if (std::erase_if(results, [](const Measurement& result) { return result.excluded; }) > 0 &&
      results.empty()) {
    throw Error(name, {"all of its results are excluded",
                       "let them count again with `benchwatch exclude --undo`"});
  }
  return results;
}

std::vector<Measurement> SideReader::OfCommit(const std::string& name, const std::string& commit) {
  std::vector<Measurement> results = Counted(name, {.commit = CommitKey(commit)});
  KeepOneCommit(name, commit, results);
  return results;
}

// Without a checkout, a revision can still be a hash, a result's own label for its commit, or a tag
// that a result recorded.
std::vector<Measurement> SideReader::OfStoredName(const std::string& name,
                                                  const std::string& revision) {
  if (IsHash(revision)) return OfCommit(name, revision);
  std::vector<Measurement> results = source_.Select({.commit = revision});
  std::erase_if(results,
                [&](const Measurement& run) { return run.excluded || run.commit != revision; });
  if (!results.empty()) return results;
  const std::string tagged = source_.CommitWithTag(revision);
  return tagged.empty() ? results : OfCommit(name, tagged);
}

std::vector<Measurement> SideReader::OfRevision(const std::string& name,
                                                const std::string& revision) {
  const std::optional<Checkout> checkout =
      HasRevisionSyntax(revision) ? Checkout(".") : Checkout::Find(".");
  if (HasRevisionSyntax(revision) || (checkout && checkout->TryResolve(revision))) {
    const std::string commit = checkout->Resolve(revision);
    std::vector<Measurement> results = OfCommit(name, commit);
    if (results.empty()) results = OfStoredName(name, revision);
    // A tag that has been moved is still recorded with its old commit.
    std::erase_if(results, [&](const Measurement& run) {
      return run.commit != revision && !IsSameCommit(run.commit, commit);
    });
    if (!results.empty()) return results;
    throw Error(name, {fmt::format("{} has no results of commit {}", source_.name(),
                                   DescribeCommit(commit, checkout->Facts(commit))),
                       "measure it, for example with `benchwatch backfill`"});
  }
  if (name != revision || IsHash(revision)) return OfStoredName(name, revision);
  try {
    if (auto results = OfStoredName(name, revision); !results.empty()) return results;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a misspelt path needs no daemon.
  }
  throw InputError(name,
                   {"cannot be read, because there is no such file, folder, tag or revision",
                    checkout ? "check the spelling, or run `git fetch --tags`"
                             : "check the spelling; for a revision, run this in the checkout"});
}

std::vector<Measurement> SideReader::Latest(const std::string& name) {
  const std::string host_side = name.starts_with("host:") ? name : "";
  std::string branch = host_side.empty() ? name.substr(name.find(':') + 1) : "";
  std::vector<Measurement> results;
  if (source_.files() || selection_.period() != Period()) {
    results = source_.Select({.latest = last_runs_}, host_side);
    source_.KeepBranch(branch, results);
    KeepLastRuns(last_runs_, results);
    return results;
  }
  StoredResults& stored = source_.stored();
  if (!branch.empty() && branch == stored.MainBranch()) branch.clear();
  SeriesFilter filter = selection_.Filter(host_side);
  filter.words = Split(branch, " ");
  const Histories found = stored.daemon().GetStatus(filter, kMostListedSeries).latest;
  if (found.matching > std::ssize(found.series)) {
    throw Error(name, {"there are too many series to compare at once",
                       "choose some with --label or --model"});
  }
  for (const SeriesHistory& history : found.series) {
    if (history.series.key.branch != branch) continue;
    std::ranges::move(stored.LatestCounted(history.series, last_runs_),
                      std::back_inserter(results));
  }
  return results;
}

Side SideReader::StoredHistory(const ComparisonInput& input) {
  std::map<SeriesKey, const Measurement*> earliest;
  for (const Measurement& result : input.reference.results)
    earliest.try_emplace(result.key, &result);
  const std::set<std::string> judged = JudgedIds(input);
  StoredResults& stored = source_.stored();
  Side history{"stored history"};
  for (const auto& [key, first] : earliest) {
    const SeriesHistory* known = stored.Find(key);
    if (known == nullptr) continue;
    for (Measurement& run : stored.Summaries(known->series, kHistoryRuns, first->time)) {
      if (!judged.contains(run.id))
        history.results.push_back(WithMachineOf(*first, std::move(run)));
    }
  }
  return history;
}

}  // namespace benchwatch::client
