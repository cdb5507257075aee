#include "client/upload/upload.h"

#include <fmt/core.h>

#include <algorithm>

#include "client/common.h"
#include "client/upload/checkout_option.h"
#include "core/base/collect.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/import/file_walk.h"
#include "core/import/large_files/result_stream.h"
#include "core/model/wording/series_names.h"
#include "core/os/accounts.h"
#include "core/os/files.h"

namespace benchwatch::client {
namespace {

using Selection = ResultSpool::Selection;

constexpr std::size_t kBatchBytes = 1U << 20U;

// Warns if most of these series have a single run, only because each ran on another machine.
void AdviseOnPool(const std::map<SeriesKey, std::int64_t>& runs) {
  constexpr std::size_t kLeastHosts = 5;
  std::map<SeriesKey, std::set<std::string>> hosts;
  const auto anywhere = [](const SeriesKey& key) {
    return SeriesKey{key.benchmark, key.params, key.metric};
  };
  for (const auto& [key, count] : runs) hosts[anywhere(key)].insert(key.host);
  const auto single = std::ranges::count_if(runs, [&](const auto& series) {
    return series.second == 1 && hosts[anywhere(series.first)].size() >= kLeastHosts;
  });
  if (2 * single <= std::ssize(runs)) return;
  Complain(
      Error({"most series have one run, each on another host, so no change can be found in them",
             "if these machines are alike, treat them as one with --pool NAME"}));
}

// The number of runs in some stored series of the same benchmark as `key`. One night's files
// cannot show that every night had another host.
std::map<SeriesKey, std::int64_t> RunsOfSimilarSeries(const DaemonClient& daemon,
                                                      const SeriesKey& key) {
  constexpr int kSampledSeries = 100;
  std::map<SeriesKey, std::int64_t> runs;
  for (const SeriesHistory& history :
       daemon.GetStatus({.words = Split(key.benchmark, " ")}, kSampledSeries).latest.series) {
    runs[history.series.key] = history.standing.runs;
  }
  return runs;
}

void ReportJoins(const std::vector<SeriesJoin>& joins) {
  // One release of rrperf changes every benchmark alike, so equal changes are reported together.
  std::map<std::tuple<std::string, bool, std::string>, std::vector<const SeriesJoin*>> alike;
  for (const SeriesJoin& join : joins) {
    std::vector<std::string> parts;
    if (!join.appeared.empty()) parts.push_back(Join(join.appeared, ", ") + " appeared");
    if (!join.disappeared.empty()) parts.push_back(Join(join.disappeared, ", ") + " disappeared");
    alike[{join.run, join.joined, Join(parts, "; ")}].push_back(&join);
  }
  for (const auto& [what, members] : alike) {
    const auto& [run, joined, change] = what;
    Complain(Error(run, {fmt::format("{} {} series ({}{}){}: {}", joined ? "joined" : "split off",
                                     members.size(), Label(FamilyOf(members.front()->key)),
                                     members.size() > 1 ? ", ..." : "",
                                     joined ? "" : ", as the match was not unique", change)}));
  }
}

// What `benchwatch imports` shows as the source of these paths.
std::string DescribePaths(const std::vector<std::string>& paths) {
  if (paths.empty()) return "";
  const std::string first = paths[0] == "-" ? "standard input" : Printable(AbsolutePath(paths[0]));
  return paths.size() == 1 ? first : fmt::format("{} and {} more", first, paths.size() - 1);
}

void ReportRedated(std::int64_t results) {
  if (results == 0) return;
  Complain(Error({fmt::format("the time of arrival replaces a time in the future in {}",
                              Count(results, "result")),
                  "check the sender's clock, and give the zone of a local time, as in "
                  "2026-03-01T09:00+02:00"}));
}

}  // namespace

Upload::Upload(const Settings& flags, Kind kind)
    : flags_(flags),
      kind_(kind),
      label_{RandomId(), UserName(), DescribePaths(flags.List("paths"))} {
  ReadingSettings settings = ReadReadingSettings(flags);
  CommitFiller filler = ReadCheckoutOption(
      flags, kind == Kind::kFresh ? ResultAge::kFresh : ResultAge::kOld, settings);
  const auto read = [&](const std::string& path) {
    StreamResultFile(path, settings, [&](ReadResult result) {
      filler.Fill(result.measurement);
      spool_.Add(result);
      progress_.Show("Read " + Count(++results_read_, "result"));
    });
  };
  const auto keep = [this](const std::string& path) {
    spool_.KeepFile();
    files_.push_back({path});
  };
  const auto drop = [this](const std::string& path) {
    spool_.DropFile();
    failed_.push_back(path);
  };
  status_ = WalkResultFiles(flags.List("paths"), settings, {read, keep, drop});
  progress_.Clear();
}

void Upload::Refuse(const Entry& entry, const Problem& problem) {
  File& file = files_[entry.file];
  if (std::exchange(file.refused, true)) return;
  status_ = MoreUrgent(status_, Complain(InputError(entry.result.place, problem)));
  failed_.push_back(file.path);
  if (file.sent == 0) return;
  Complain(Error(file.path, {fmt::format("the daemon had taken {} of this file before it refused",
                                         Count(file.sent, "result")),
                             "mend the file and send it again; nothing is stored twice"}));
}

void Upload::ForEach(Selection selection, const std::function<void(Entry)>& visit) const {
  spool_.ForEach(selection, [&](Entry entry) {
    if (!files_[entry.file].refused) visit(std::move(entry));
  });
}

void Upload::ForEachBatch(Selection selection,
                          const std::function<void(std::vector<Entry>)>& visit) const {
  std::vector<Entry> batch;
  std::size_t bytes = 0;
  ForEach(selection, [&](Entry entry) {
    bytes += ApproximateBytes(entry.result.measurement);
    batch.push_back(std::move(entry));
    if (bytes < kBatchBytes) return;
    visit(std::exchange(batch, {}));
    bytes = 0;
  });
  if (!batch.empty()) visit(std::move(batch));
}

// Families do not affect each other, so only one is in memory at a time, and only one of its runs.
void Upload::JoinSeries(StoredResults* stored) {
  SeriesJoiner joiner;
  std::optional<SeriesKey> family;
  std::vector<std::int64_t> ids;
  std::vector<Measurement> run;
  const auto end_run = [&] {
    joiner.Join(AddressesOf(run));
    for (std::size_t i = 0; i < run.size(); ++i) spool_.Replace(ids[i], run[i]);
    ids.clear();
    run.clear();
  };
  const auto end_family = [&] {
    end_run();
    joins_.insert(joins_.end(), joiner.joins().begin(), joiner.joins().end());
    joiner = SeriesJoiner();
  };
  ForEach(Selection::kOpenParams, [&](Entry entry) {
    Measurement& next = entry.result.measurement;
    if (FamilyOf(next.key) != family) {
      end_family();
      family = FamilyOf(next.key);
      std::vector<Measurement> series = spool_.SeriesOfFamily(*family);
      if (stored != nullptr) stored->FillJoiner(AddressesOf(series), joiner);
    } else if (next.time != run.back().time || next.run != run.back().run) {
      end_run();
    }
    ids.push_back(entry.id);
    run.push_back(std::move(next));
  });
  end_family();
}

// Only the daemon knows how far ahead of its clock a run may be, so it is asked.
void Upload::RefuseFutureTimes(const DaemonClient& daemon) {
  spool_.ForEachLatestAfter(daemon.GetSummary().time, [&](const Entry& entry) {
    for (const Refusal& refusal : daemon.Check({&entry.result.measurement, 1}).refusals) {
      Refuse(entry, refusal.problem);
    }
  });
}

void Upload::LookUpSeries(const DaemonClient& daemon, SeriesAdmission& admission) const {
  ForEachBatch(Selection::kFirstOfEachSeries, [&](const std::vector<Entry>& batch) {
    const auto keys = Collect(batch, [](const Entry& one) { return one.result.measurement.key; });
    const std::vector<SeriesLookup> found = daemon.LookUpSeries(keys);
    for (std::size_t i = 0; i < found.size(); ++i) admission.AddExisting(keys.at(i), found[i]);
  });
}

void Upload::RefuseMismatches(SeriesAdmission& admission) {
  std::optional<std::size_t> file;
  ForEach(Selection::kFirstOfEachUnit, [&](const Entry& entry) {
    if (std::exchange(file, entry.file) != entry.file) admission.NextFile();
    if (const auto problem = admission.Admit(entry.result.measurement)) Refuse(entry, *problem);
  });
}

// The daemon may still refuse a result, if its state has changed since the checks or it is another
// release. The batch is then sent again without that result's file.
void Upload::SendBatch(const DaemonClient& daemon, std::vector<Entry> batch) {
  while (!batch.empty()) {
    const auto results = Collect(batch, [](const Entry& one) { return one.result.measurement; });
    const Receipt receipt =
        kind_ == Kind::kFresh ? daemon.Submit(results) : daemon.Import(results, label_);
    if (receipt.refusals.empty()) {
      total_.stored += receipt.stored;
      total_.repeats += receipt.repeats;
      total_.redated += receipt.redated;
      for (const Entry& entry : batch) ++files_[entry.file].sent;
      if (!first_series_) first_series_ = results.front().key;
      return;
    }
    const Refusal& refusal = receipt.refusals.front();
    Refuse(batch.at(refusal.position), refusal.problem);
    std::erase_if(batch, [this](const Entry& entry) { return files_[entry.file].refused; });
  }
}

void Upload::DryRun(const std::function<void(const Measurement&)>& take) {
  JoinSeries(nullptr);
  SeriesAdmission admission("");
  RefuseMismatches(admission);
  ReportJoins(joins_);
  std::map<SeriesKey, std::int64_t> runs;
  ForEach(Selection::kAsRead, [&](const Entry& entry) {
    ++runs[entry.result.measurement.key];
    take(entry.result.measurement);
  });
  if (!flags_.Has("pool")) AdviseOnPool(runs);
}

void Upload::Send() {
  if (files_.empty()) return;
  try {
    StoredResults stored(FindDaemon(flags_));
    const DaemonClient& daemon = stored.daemon();
    JoinSeries(&stored);
    SeriesAdmission admission(daemon.GetSummary().main_branch);
    LookUpSeries(daemon, admission);
    RefuseFutureTimes(daemon);
    RefuseMismatches(admission);
    // Oldest first, or the daemon would replay a series for each batch. Fresh results also go in
    // the order of their runs, since what happens together is one incident.
    ForEachBatch(kind_ == Kind::kFresh ? Selection::kByTime : Selection::kBySeriesAndTime,
                 [&](std::vector<Entry> batch) {
                   for (Entry& entry : batch) admission.StateDirection(entry.result.measurement);
                   SendBatch(daemon, std::move(batch));
                   progress_.Show(fmt::format("Sent {} of {} results",
                                              total_.stored + total_.repeats, results_read_));
                 });
    progress_.Clear();
    ReportJoins(joins_);
    ReportRedated(total_.redated);
    if (first_series_ && !first_series_->host.empty() && !flags_.Has("pool")) {
      AdviseOnPool(RunsOfSimilarSeries(daemon, *first_series_));
    }
  } catch (const Error& error) {
    status_ = MoreUrgent(status_, Complain(error));
    for (const File& file : files_) {
      if (!file.refused) failed_.push_back(file.path);
    }
  }
}

std::string Upload::Summary() const {
  if (total_.stored + total_.repeats == 0) return "";
  return fmt::format(
      "Stored {}{}.\n", Count(total_.stored, "result"),
      total_.repeats == 0 ? "" : fmt::format("; {} had been stored before", total_.repeats));
}

Json Upload::SummaryJson() const {
  return Json::Object({{"stored", total_.stored},
                       {"repeats", total_.repeats},
                       {"redated", total_.redated},
                       {"failed_files", failed_}});
}

}  // namespace benchwatch::client
