#include "client/gates/side_reader.h"

#include <unistd.h>

#include <algorithm>
#include <map>

#include "client/common.h"
#include "core/base/text.h"
#include "core/compare/cards.h"

namespace benchwatch::client {
namespace {

// Some tools record a short hash where others record the whole one.
bool Abbreviates(const std::string& commit, const std::string& longer) {
  constexpr std::size_t kShortestHash = 7;
  return commit.size() >= kShortestHash && longer.starts_with(commit) &&
         longer.find_first_not_of("0123456789abcdef") == std::string::npos;
}

// The commits of `results` all begin with `prefix`. Keeps those of the one commit that it means.
void KeepOneCommit(const std::string& prefix, std::vector<Measurement>& results) {
  std::set<std::string> names;
  for (const Measurement& result : results) names.insert(result.commit);
  std::vector<std::string> commits;
  for (const std::string& name : names) {
    if (!commits.empty() && Abbreviates(commits.back(), name)) commits.pop_back();
    commits.push_back(name);
  }
  if (commits.size() < 2) return;
  if (commits.front() != prefix) {
    throw InputError("commit:" + prefix,
                     {"this is ambiguous, because " + Count(std::ssize(commits), "commit") +
                          " begin with it: " + FirstFew(commits),
                      "give more of the hash"});
  }
  std::erase_if(results, [&prefix](const Measurement& result) { return result.commit != prefix; });
}

}  // namespace

std::string KindOfSide(const std::string& name) {
  const std::string kind = name.substr(0, name.find(':'));
  const bool is_stored = kind != name && access(name.c_str(), F_OK) != 0 &&
                         (kind == "run" || kind == "commit" || kind == "host" || kind == "branch");
  return is_stored ? kind : "";
}

SideReader::SideReader(const Settings& flags)
    : flags_(flags),
      reading_(ReadReadingSettings(flags)),
      last_runs_(flags.Integer("last", 1, 10'000).value_or(10)) {}

Side SideReader::Read(const std::string& name) {
  const std::string kind = KindOfSide(name);
  if (kind.empty()) return ReadSide({name}, reading_, status_);
  const std::string value = name.substr(kind.size() + 1);
  if (value.empty() || !IsUtf8(value))
    throw InputError(name, {"this names no " + kind, "write it after the colon"});
  Side side{name, kind == "run" || kind == "commit" ? Selected(kind, value) : Latest(kind, value)};
  if (side.results.empty())
    throw Error(name,
                {"the daemon has no such results", "see what it has with `benchwatch status`"});
  return side;
}

void SideReader::AddHistory(ComparisonInput& input) {
  if (flags_.Has("history")) {
    input.history.push_back(ReadHistory(flags_, input, status_));
  } else if (stored_) {
    input.history.push_back(StoredHistory(input));
  }
}

StoredResults& SideReader::Stored() {
  return stored_ ? *stored_ : stored_.emplace(FindDaemon(flags_));
}

std::vector<Measurement> SideReader::Selected(const std::string& kind, const std::string& value) {
  std::vector<Measurement> results;
  Stored().Export(
      kind == "run" ? ExportQuery{.run = value} : ExportQuery{.commit = value},
      [&](std::vector<Measurement> page) { std::ranges::move(page, std::back_inserter(results)); });
  if (std::erase_if(results, [](const Measurement& result) { return result.excluded; }) > 0 &&
      results.empty()) {
    throw Error(kind + ":" + value, {"all of its results are excluded",
                                     "let them count again with `benchwatch exclude --undo`"});
  }
  if (kind == "commit") KeepOneCommit(value, results);
  return results;
}

std::vector<Measurement> SideReader::Latest(const std::string& kind, const std::string& value) {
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
    for (Measurement& result : Stored().LatestCounted(history.series, last_runs_))
      results.push_back(std::move(result));
  }
  return results;
}

Side SideReader::StoredHistory(const ComparisonInput& input) {
  std::map<SeriesKey, const Measurement*> earliest;
  for (const Measurement& result : input.reference.results)
    earliest.try_emplace(result.key, &result);
  const std::set<std::string> judged = JudgedIds(input);
  Side history{"stored history"};
  for (const auto& [key, first] : earliest) {
    const SeriesHistory* known = Stored().Find(key);
    if (known == nullptr) continue;
    for (Measurement& run : Stored().Summaries(known->series, kHistoryRuns, first->time)) {
      // A summary does not say what its machine was like.
      run.environment = first->environment;
      if (IsPooled(*first)) run.environment["host"].clear();
      if (!judged.contains(run.id)) history.results.push_back(std::move(run));
    }
  }
  return history;
}

}  // namespace benchwatch::client
