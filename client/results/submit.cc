#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>

#include "client/results/commands.h"
#include "client/common.h"
#include "core/base/text.h"
#include "core/formats/result_file.h"
#include "core/wire/daemon_client.h"

namespace benchwatch {
namespace {

constexpr std::size_t kBatchBytes = 1U << 20U;

using Call = Receipt (DaemonClient::*)(std::span<const Measurement>) const;

// Makes `call` for as many batches as it takes. Throws InputError for the first refusal.
Receipt SendInBatches(const DaemonClient& daemon, Call call, std::span<const ReadResult> results) {
  Receipt total;
  while (!results.empty()) {
    std::vector<Measurement> batch;
    for (std::size_t bytes = 0; batch.size() < results.size() && bytes < kBatchBytes;) {
      bytes += ApproximateBytes(batch.emplace_back(results[batch.size()].measurement));
    }
    const Receipt receipt = (daemon.*call)(batch);
    if (!receipt.refusals.empty()) {
      const Refusal& first = receipt.refusals.front();
      throw InputError(results[std::min(first.position, batch.size() - 1)].place, first.problem);
    }
    total.stored += receipt.stored;
    total.repeats += receipt.repeats;
    results = results.subspan(batch.size());
  }
  return total;
}

// The units within a file agree, so one result can speak for its series.
std::vector<ReadResult> OneOfEachSeries(const std::vector<ReadResult>& results) {
  std::set<SeriesKey> seen;
  std::vector<ReadResult> firsts;
  for (const ReadResult& result : results) {
    const Measurement& measurement = result.measurement;
    if (!measurement.samples.empty() && seen.insert(measurement.key).second)
      firsts.push_back(result);
  }
  return firsts;
}

Receipt SubmitFile(const DaemonClient& daemon, std::vector<ReadResult> results) {
  // Checked first, so that nothing is stored of a file that a later batch would spoil.
  SendInBatches(daemon, &DaemonClient::Check, OneOfEachSeries(results));
  std::ranges::stable_sort(results, {}, [](const ReadResult& result) {
    return result.measurement.time.value_or(TimePoint::max());
  });
  return SendInBatches(daemon, &DaemonClient::Submit, results);
}

ExitStatus Submit(const Settings& flags) {
  ExitStatus status = ExitStatus::kFine;
  std::optional<DaemonClient> daemon;
  bool unreachable = false;
  Receipt total;
  std::vector<std::string> failed;
  for (const std::string& path : flags.List("paths")) {
    try {
      std::vector<ReadResult> results = ReadResultFile(path);
      if (!unreachable) {
        if (!daemon) daemon.emplace(FindDaemon(flags));
        const Receipt receipt = SubmitFile(*daemon, std::move(results));
        total.stored += receipt.stored;
        total.repeats += receipt.repeats;
        continue;
      }
    } catch (const Error& error) {
      const ExitStatus cause = Complain(error);
      unreachable = unreachable || cause == ExitStatus::kNoVerdict;
      status = MoreUrgent(status, cause);
    }
    failed.push_back(path);
  }

  if (flags.Has("json")) {
    PrintJson(Json::Object({{"stored", total.stored},
                            {"repeats", total.repeats},
                            {"failed_files", Json::Array(failed, [](const std::string& path) {
                               return Json(path);
                             })}}));
  } else if (total.stored + total.repeats > 0) {
    Print(fmt::format(
        "Stored {}{}.\n", Count(total.stored, "result"),
        total.repeats == 0 ? "" : fmt::format("; {} had been stored before", total.repeats)));
  }
  return status;
}

}  // namespace

Command SubmitCommand() {
  return {.name = "submit",
          .summary = "Send fresh results to the daemon, which may alert",
          .examples = {"benchwatch submit nightly.jsonl",
                       "benchwatch run --json | benchwatch submit -"},
          .options = {{.name = "paths",
                       .value = "PATH",
                       .help = "Files of result lines, or - for standard input",
                       .required = true,
                       .repeats = true},
                      JsonOption()},
          .run = Submit};
}

}  // namespace benchwatch
