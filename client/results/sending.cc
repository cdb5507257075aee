#include "client/results/sending.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "client/common.h"
#include "core/base/text.h"
#include "core/model/wording.h"

namespace benchwatch {
namespace {

constexpr std::size_t kBatchBytes = 1U << 20U;

// The first of `results` that fit in one message. They are taken from `results`.
std::vector<Measurement> TakeBatch(std::span<Measurement* const>& results) {
  std::vector<Measurement> batch;
  for (std::size_t bytes = 0; batch.size() < results.size() && bytes < kBatchBytes;) {
    bytes += ApproximateBytes(batch.emplace_back(*results[batch.size()]));
  }
  results = results.subspan(batch.size());
  return batch;
}

// Why the daemon would refuse each of `results`, by its address.
std::map<const Measurement*, Problem> Refusals(const DaemonClient& daemon,
                                               std::span<Measurement* const> results) {
  std::map<const Measurement*, Problem> problems;
  while (!results.empty()) {
    const std::span<Measurement* const> asked = results;
    for (const Refusal& refusal : daemon.Check(TakeBatch(results)).refusals) {
      problems[asked[std::min(refusal.position, asked.size() - 1)]] = refusal.problem;
    }
  }
  return problems;
}

// Whether most of these series have a single run, only because each ran on another machine.
bool CallsForPool(const std::map<SeriesKey, std::int64_t>& runs) {
  constexpr std::size_t kLeastHosts = 5;
  std::map<SeriesKey, std::set<std::string>> hosts;
  const auto anywhere = [](const SeriesKey& key) {
    return SeriesKey{key.benchmark, key.params, key.metric};
  };
  for (const auto& [key, count] : runs) hosts[anywhere(key)].insert(key.host);
  return 2 * std::count_if(runs.begin(), runs.end(),
                           [&](const auto& series) {
                             return series.second == 1 &&
                                    hosts[anywhere(series.first)].size() >= kLeastHosts;
                           }) >
         std::ssize(runs);
}

void ReportLinks(const std::vector<SeriesLink>& links) {
  // One release changes every benchmark alike, so they are told together.
  std::map<std::tuple<std::string, bool, std::string>, std::vector<const SeriesLink*>> alike;
  for (const SeriesLink& link : links) {
    std::vector<std::string> parts;
    if (!link.appeared.empty()) parts.push_back(Join(link.appeared, ", ") + " appeared");
    if (!link.disappeared.empty()) parts.push_back(Join(link.disappeared, ", ") + " disappeared");
    alike[{link.run, link.joined, Join(parts, "; ")}].push_back(&link);
  }
  for (const auto& [what, members] : alike) {
    const auto& [run, joined, change] = what;
    Complain(Error(run, {fmt::format("{} {} series ({}{}){}: {}", joined ? "joined" : "split off",
                                     members.size(), Label(FamilyOf(members.front()->key)),
                                     members.size() > 1 ? ", ..." : "",
                                     joined ? "" : ", as the match was not unique", change)}));
  }
}

}  // namespace

std::vector<Option> WithFileOptions(std::vector<Option> own) {
  own.insert(own.begin(), {.name = "paths",
                           .value = "PATH",
                           .help = "Result files, folders of them, or - for standard input",
                           .required = true,
                           .repeats = true});
  for (Option& option : ReadingOptions()) own.push_back(std::move(option));
  return own;
}

Shipment::Shipment(const Settings& flags) : flags_(flags) {
  const auto take = [this](const std::string& path, std::vector<ReadResult> results) {
    files_.push_back({path, std::move(results)});
    progress_.Show("Read " + Count(std::ssize(files_), "file"));
  };
  status_ = ForEachResultFile(flags.List("paths"), ReadReadingSettings(flags), take, failed_);
  progress_.Clear();
}

std::vector<Measurement*> Shipment::All() {
  std::vector<Measurement*> all;
  for (File& file : files_) {
    for (ReadResult& result : file.results) all.push_back(&result.measurement);
  }
  return all;
}

void Shipment::Refuse(File& file, const Error& error) {
  status_ = MoreUrgent(status_, Complain(error));
  failed_.push_back(file.path);
  file.results.clear();
}

// Done before anything is sent, so that nothing is stored of a file that a later batch would spoil.
void Shipment::CheckUnits(const DaemonClient* daemon) {
  // The first result with samples speaks for all of its series that have its unit and direction.
  std::map<std::tuple<SeriesKey, std::string, std::optional<Better>>, Measurement> speakers;
  const auto speaker_of = [&speakers](const Measurement& m) -> Measurement& {
    return speakers
        .try_emplace({m.key, m.unit, m.better}, Measurement{m.id, m.key, m.unit, m.better})
        .first->second;
  };
  std::vector<Measurement*> questions;
  for (const Measurement* result : All()) {
    if (result->samples.empty() || !speaker_of(*result).samples.empty()) continue;
    questions.push_back(&speaker_of(*result));
    questions.back()->samples = {0};
  }
  std::map<const Measurement*, Problem> refusals;
  if (daemon != nullptr) refusals = Refusals(*daemon, questions);
  std::map<SeriesKey, const Measurement*> firsts;
  for (const Measurement* speaker : questions) {
    if (refusals.contains(speaker)) continue;
    const Measurement& first = *firsts.try_emplace(speaker->key, speaker).first->second;
    if (auto mismatch =
            FindMismatch(*speaker, first.unit, first.better.value_or(DefaultBetter(first.unit)))) {
      refusals[speaker] = std::move(*mismatch);
    }
  }
  for (File& file : files_) {
    for (const ReadResult& result : file.results) {
      if (refusals.empty() || result.measurement.samples.empty()) continue;
      const auto refusal = refusals.find(&speaker_of(result.measurement));
      if (refusal == refusals.end()) continue;
      Refuse(file, InputError(result.place, refusal->second));
      break;
    }
  }
}

void Shipment::Advise(StoredResults* stored) {
  constexpr int kSampledSeries = 100;
  ReportLinks(links());
  std::map<SeriesKey, std::int64_t> runs;
  for (const Measurement* result : All()) ++runs[result->key];
  if (runs.empty() || flags_.Has("pool")) return;
  // One night's files cannot show that every night had another host.
  if (stored != nullptr) {
    const SeriesFilter alike{.words = Split(runs.begin()->first.benchmark, " ")};
    if (runs.begin()->first.host.empty()) return;
    runs.clear();
    for (const SeriesHistory& history :
         stored->daemon().GetStatus(alike, kSampledSeries).latest.series) {
      runs[history.series.key] = history.standing.runs;
    }
  }
  if (CallsForPool(runs)) {
    Complain(
        Error({"most series have one run, each on another host, so no change can be found in them",
               "if these machines are alike, treat them as one with --pool NAME"}));
  }
}

std::vector<Measurement*> Shipment::Rehearse() {
  joiner_.Join(All());
  CheckUnits(nullptr);
  Advise(nullptr);
  return All();
}

void Shipment::Send(Kind kind) {
  if (files_.empty()) return;
  try {
    StoredResults stored(FindDaemon(flags_));
    stored.Introduce(All(), joiner_);
    joiner_.Join(All());
    CheckUnits(&stored.daemon());
    // Oldest first, or the daemon would replay a series for each batch. Fresh results also go in
    // the order of their runs, since what happens together is one incident.
    std::vector<Measurement*> all = All();
    std::stable_sort(all.begin(), all.end(), [kind](const Measurement* a, const Measurement* b) {
      if (kind == Kind::kHistory && a->key != b->key) return a->key < b->key;
      return a->time.value_or(TimePoint::max()) < b->time.value_or(TimePoint::max());
    });
    for (std::span<Measurement* const> rest = all; !rest.empty();) {
      const std::vector<Measurement> batch = TakeBatch(rest);
      const Receipt receipt =
          kind == Kind::kFresh ? stored.daemon().Submit(batch) : stored.daemon().Import(batch);
      if (!receipt.refusals.empty())
        throw InputError("the daemon", receipt.refusals.front().problem);
      total_.stored += receipt.stored;
      total_.repeats += receipt.repeats;
      progress_.Show(fmt::format("Sent {} of {} results", all.size() - rest.size(), all.size()));
    }
    progress_.Clear();
    Advise(&stored);
  } catch (const Error& error) {
    status_ = MoreUrgent(status_, Complain(error));
    for (const File& file : files_) {
      if (!file.results.empty()) failed_.push_back(file.path);
    }
  }
}

std::string Shipment::Summary() const {
  if (total_.stored + total_.repeats == 0) return "";
  return fmt::format(
      "Stored {}{}.\n", Count(total_.stored, "result"),
      total_.repeats == 0 ? "" : fmt::format("; {} had been stored before", total_.repeats));
}

Json Shipment::SummaryJson() const {
  return Json::Object(
      {{"stored", total_.stored}, {"repeats", total_.repeats}, {"failed_files", failed_}});
}

}  // namespace benchwatch
