#include "core/import/readers/nccl_run.h"

#include <fmt/core.h>

#include <set>

namespace benchwatch {
namespace {

// The usual spelling of the first collective that `text` mentions, and the length of the mention.
std::optional<std::pair<std::string, std::size_t>> FindCollective(std::string_view text) {
  static const Regex collective(
      "(all|reduce)[-_]?(reduce|gather|scatter)|alltoallv?|broadcast|sendrecv|hypercube|reduce|"
      "gather|scatter");
  const std::string lower = Lower(text);
  const auto found = collective.Find(lower);
  if (!found) return std::nullopt;
  const Regex::Groups& g = *found;
  return {{g[1].empty() ? std::string(g[0]) : fmt::format("{}_{}", g[1], g[2]), g[0].size()}};
}

// Older releases do not say which collective they ran.
std::string GuessCollective(const Source& source) {
  std::string name = source.DefaultBenchmark();
  if (!source.settings().benchmark.empty()) return name;
  if (const auto found = FindCollective(name)) return found->first;
  source.Warn({"the output does not name its collective, so it is named after the file",
               "name it, as in --benchmark all_reduce"});
  return name;
}

std::vector<std::string> Distinct(const std::vector<std::string>& names) {
  const std::set<std::string> distinct(names.begin(), names.end());
  return {distinct.begin(), distinct.end()};
}

}  // namespace

std::string CollectiveName(std::string_view program) {
  program.remove_prefix(program.rfind('/') + 1);
  if (program.ends_with("_perf")) program.remove_suffix(std::string_view("_perf").size());
  const auto found = FindCollective(program);
  return found && found->second == program.size() ? found->first : std::string(program);
}

std::string NcclVersion(std::string_view code) {
  const auto number = ParseInteger(code);
  if (!number) return "";
  // The minor version has had two digits since 2.9.
  const std::int64_t major = *number < 10'000 ? 1000 : 10'000;
  return fmt::format("{}.{}.{}", *number / major, *number % major / 100, *number % 100);
}

std::string DescribeWrongElements(const std::string& cell, const Source& source) {
  if (cell.empty() || cell == "N/A" || source.Number(cell) <= 0) return "";
  return cell + " elements were wrong";
}

NcclRun::NcclRun(Source& source) : source_(source), first_(source.results().size()) {
  source.BeginInvocation();
}

std::int64_t NcclRun::CountNodes() const {
  return setup_.hosts.empty() ? setup_.nodes : std::ssize(Distinct(setup_.hosts));
}

// The usual run has none of these params, so that series stored without them continue. The usual
// run has no special mode, and uses as few machines of eight GPUs as its ranks allow.
TextMap NcclRun::SetupParams() const {
  constexpr std::int64_t kUsualRanksPerNode = 8;
  const std::int64_t usual_nodes = (setup_.ranks + kUsualRanksPerNode - 1) / kUsualRanksPerNode;
  TextMap params;
  const std::int64_t nodes = CountNodes();
  if (nodes > 0 && nodes != usual_nodes) params["nodes"] = std::to_string(nodes);
  if (setup_.groups > 1) params["groups"] = std::to_string(setup_.groups);
  if (setup_.uses_graphs) params["graph"] = "true";
  if (setup_.is_blocking) params["blocking"] = "true";
  if (setup_.is_unaligned) params["unaligned"] = "true";
  if (setup_.aggregated_iterations > 1) {
    params["aggregated"] = std::to_string(setup_.aggregated_iterations);
  }
  return params;
}

Measurement NcclRun::Common() {
  if (common_) return *common_;
  Measurement common{.unit = "us", .time = setup_.time};
  common.key.benchmark = setup_.collective.empty() ? GuessCollective(source_) : setup_.collective;
  common.key.params = SetupParams();
  if (!setup_.hosts.empty()) common.key.host = setup_.hosts.front();
  SetIfKnown(common.environment, "gpu", setup_.gpu);
  const std::vector<std::string> hosts = Distinct(setup_.hosts);
  source_.SetEnvironment("hosts", hosts.size() > 1 ? Join(hosts, ",") : "");
  return common_.emplace(std::move(common));
}

// A result for the whole run has no param "ranks" from which its number of machines would follow.
Measurement& NcclRun::AddWithoutRanks() {
  Measurement& run = source_.Add(Common());
  if (CountNodes() > 1) source_.supplements().back().params["nodes"] = std::to_string(CountNodes());
  return run;
}

void NcclRun::Add(const NcclTiming& timing) {
  if (!timing.microseconds && timing.wrong.empty())
    return source_.LeaveOut("the time is missing or not a number");
  Measurement run = Common();
  if (setup_.ranks > 0) run.key.params["ranks"] = std::to_string(setup_.ranks);
  for (const auto& [name, value] : timing.params) {
    // Newer releases print these two for a collective that has no operation or root.
    if (value != "none" && value != "-1") SetIfKnown(run.key.params, name, value);
  }
  run.key.params["place"] = timing.in_place ? "in" : "out";
  run.key.metric = timing.is_cpu_time ? "cpu time" : "time";
  if (timing.microseconds) run.samples = {*timing.microseconds};
  run.telemetry = timing.rates;
  if (timing.largest_error) run.verification["largest_error"] = *timing.largest_error;
  if (!timing.wrong.empty()) {
    run.outcome = Outcome::kWrong;
    run.detail = timing.wrong;
    found_wrong_ = true;
  }
  const auto [known, is_new] = positions_.try_emplace(run.key, source_.results().size());
  if (is_new || run.outcome != Outcome::kOk) {
    source_.Add(std::move(run));
  } else {
    source_.results()[known->second].measurement.samples.push_back(*timing.microseconds);
  }
}

void NcclRun::MarkWrong(const std::string& detail) {
  if (found_wrong_) return;
  if (source_.results().size() == first_) AddWithoutRanks();
  for (std::size_t i = first_; i < source_.results().size(); ++i) {
    Measurement& run = source_.results()[i].measurement;
    run.outcome = Outcome::kWrong;
    run.detail = detail;
  }
}

void NcclRun::AddLimitCheck(double bandwidth, bool passed) {
  Measurement check = Common();
  if (setup_.ranks > 0) check.key.params["ranks"] = std::to_string(setup_.ranks);
  check.key.metric = "average bus bandwidth";
  check.unit = "GB/s";
  check.samples = {bandwidth};
  if (!passed) {
    check.outcome = Outcome::kFailed;
    check.detail =
        fmt::format("the average bus bandwidth, {} GB/s, failed the test's limit", bandwidth);
  }
  source_.AddExtra(std::move(check));
}

void NcclRun::AddCrash(const std::string& cause) {
  Measurement& run = AddWithoutRanks();
  run.outcome = Outcome::kFailed;
  run.detail = "the output has no footer, so the run died";
  if (cause.empty()) return;
  Supplement& supplement = source_.supplements().back();
  supplement.detail = "the run died: " + AsDetail(cause);
  if (cause.find("Test timeout") != std::string::npos) supplement.outcome = Outcome::kTimeout;
}

}  // namespace benchwatch
