#include "client/gates/gate_input.h"

#include <set>

#include "client/common.h"
#include "client/gates/gate_selection.h"
#include "core/base/text.h"
#include "core/import/file_walk.h"
#include "core/import/series_joiner.h"

namespace benchwatch::client {
namespace {

// "fix-tiles at 1a2b3c4d", or as much of that as all of `results` agree on.
std::string RevisionOf(const std::vector<Measurement>& results) {
  constexpr std::size_t kShortCommit = 12;
  if (results.empty()) return "";
  std::vector<std::string> parts{results.front().key.branch, results.front().commit};
  for (const Measurement& result : results) {
    if (result.key.branch != parts[0]) parts[0].clear();
    if (result.commit != parts[1]) parts[1].clear();
  }
  parts[1] = std::string(Utf8Prefix(parts[1], kShortCommit));
  std::erase(parts, "");
  return Join(parts, " at ");
}

// A usual counter may also be named by its title, as in "lds" or "VGPR".
std::string CounterNamed(const std::string& word) {
  for (const Resource& resource : kResources) {
    if (Lower(word) == Lower(resource.title)) return resource.counter;
  }
  return word;
}

}  // namespace

std::vector<Option> WithJudgingOptions(std::vector<Option> own) {
  own.insert(
      own.end(),
      {Repeatable({"--fail-on", "missing|unjudged|COUNTER",
                   "Also fail if the candidate lacks a benchmark or card, if one cannot be judged, "
                   "or if a counter such as vgpr or lds rises"}),
       {"--min-change", "PERCENT", "Smaller changes are not significant (0.5%)"},
       {"--false-discoveries", "PERCENT",
        "The share of findings that may be chance (compare 5%, check 1%)"},
       Repeatable({"--priority", "WORDS",
                   "List first the benchmarks with all of these, such as \"M=4096 type_A=half\""}),
       JsonOption()});
  for (Option& option : GateSelection::Options()) own.push_back(std::move(option));
  for (Option& option : ReadingOptions()) own.push_back(std::move(option));
  return own;
}

ComparisonSettings ReadComparisonSettings(const Settings& flags, ComparisonSettings defaults) {
  ComparisonSettings settings = std::move(defaults);
  settings.priorities = flags.List("priority");
  settings.min_change_percent = flags.Percent("min_change", 1000);
  for (const std::string& words : flags.List("fail_on")) {
    const std::vector<std::string> conditions = Split(words, ", ");
    for (const std::string& condition : conditions.empty() ? std::vector{words} : conditions) {
      if (condition == "missing" || condition == "unjudged") {
        (condition == "missing" ? settings.fail_on_missing : settings.fail_on_unjudged) = true;
      } else {
        settings.fail_on_counters.insert(CounterNamed(condition));
      }
    }
  }
  if (const auto percent = flags.Percent("false_discoveries", 50))
    settings.false_discovery_rate = *percent / 100;
  return settings;
}

void RequireKnownCounters(const Settings& flags, const ComparisonSettings& settings,
                          const ComparisonInput& input) {
  std::set<std::string> known{"missing", "unjudged"};
  for (const Resource& resource : kResources) known.insert(resource.counter);
  const auto add = [&known](const Side& side) {
    for (const Measurement& run : side.results) {
      for (const auto& [name, value] : run.counters) known.insert(name);
    }
  };
  add(input.reference);
  for (const Side& side : input.candidates) add(side);
  for (const std::string& name : settings.fail_on_counters) {
    if (known.contains(name)) continue;
    throw flags.Mistake("fail_on",
                        {"\"" + name + "\" is neither a condition nor a counter of these results",
                         Suggest(name, {known.begin(), known.end()})});
  }
}

Side ReadSide(const std::vector<std::string>& paths, const ReadingSettings& settings,
              ExitStatus& status) {
  Side side{Join(paths, ", ")};
  while (side.name.size() > 1 && side.name.ends_with('/')) side.name.pop_back();
  const auto take = [&side](const std::string& /*path*/, std::vector<ReadResult> results) {
    for (ReadResult& result : results) side.results.push_back(std::move(result.measurement));
  };
  status = MoreUrgent(status, ForEachResultFile(paths, settings, take));
  if (std::erase_if(side.results, [](const Measurement& result) { return result.excluded; }) > 0 &&
      side.results.empty()) {
    Complain(
        Error(side.name, {"every result here is marked as excluded",
                          "use other runs, or export again after `benchwatch exclude --undo`"}));
  }
  side.revision = RevisionOf(side.results);
  return side;
}

Side ReadHistory(const Settings& flags, const ComparisonInput& input, ExitStatus& status) {
  ReadingSettings settings = ReadReadingSettings(flags);
  settings.commit.clear();
  settings.branch.clear();
  settings.time.reset();
  Side history = ReadSide(flags.List("history"), settings, status);
  const std::set<std::string> judged = JudgedIds(input);
  std::erase_if(history.results,
                [&judged](const Measurement& result) { return judged.contains(result.id); });
  return history;
}

void JoinSides(ComparisonInput& input) {
  SeriesJoiner joiner(/*across_machines=*/true);
  joiner.Join(AddressesOf(input.reference.results));
  for (Side& side : input.candidates) joiner.Join(AddressesOf(side.results));
  for (Side& side : input.history) joiner.Join(AddressesOf(side.results));
}

void NoteBadFiles(ExitStatus status, ComparisonInput& input) {
  if (status == ExitStatus::kFine) return;
  input.is_partial = true;
  input.notes.emplace_back("Some files could not be read, and their results are not included.");
}

}  // namespace benchwatch::client
