#include <map>

#include "core/base/units.h"
#include "core/import/content_id.h"
#include "core/import/formats.h"
#include "core/import/readers/transferbench_lines.h"
#include "core/import/readers/transferbench_tables.h"

namespace benchwatch {
namespace {

// One spelling for every release: "GPU01:008" and "G001:008" are "G1:8", and "N0" is "N".
std::string NormalizePath(std::string_view text) {
  static const Regex part(R"(([A-Z])(?:PU|MA|IC)?(\d*)|([.:])(\d+)|\.\*|->)");
  std::string plain;
  for (auto parts = part.Find(text); parts; parts = part.Find(text)) {
    const Regex::Groups& g = *parts;
    text.remove_prefix(g[0].data() + g[0].size() - text.data());
    if (g[0] == "->") plain += g[0];
    plain.append(g[1]).append(g[3]);
    const auto number = ParseInteger(g[1].empty() ? g[4] : g[2]);
    const bool is_nothing =
        g[1] == "N" && (plain == "N" || text.find(':') == std::string_view::npos);
    if (number && !is_nothing) plain += std::to_string(*number);
  }
  return plain;
}

// The transfers that ran at the same time.
class Test {
 public:
  Test(const Measurement& common, Source& source) : common_(common), source_(source) {}

  [[nodiscard]] bool is_open() const { return !transfers_.empty(); }

  // The test has printed its title.
  void Begin() {
    Abandon();
    has_title_ = true;
  }

  // A transfer's series depends on the transfers that ran with it, so a damaged test is dropped
  // whole.
  void MarkDamaged() { is_damaged_ = true; }

  void AddError(std::string_view message) {
    static const Regex mismatch("(?i)mismatch|does not match|expected.*actual");
    Measurement& run = source_.Add(common_);
    run.outcome = message.starts_with("Transfer ") ? Outcome::kWrong : Outcome::kFailed;
    run.detail = Printable(message);
    if (mismatch_.empty() && mismatch.Find(message)) mismatch_ = AsDetail(message);
    // The errors after a mismatch give its values.
    source_.supplements().back().outcome = mismatch_.empty() ? Outcome::kFailed : Outcome::kWrong;
    has_title_ = false;
  }

  // Ends the test early. A test that has begun without finishing is recorded as a failure.
  void Abandon() {
    if (is_open()) source_.LeaveOut("the test before this line has no Aggregate row");
    if (is_open() || has_title_) {
      Measurement& run = source_.AddExtra(common_);
      run.outcome = Outcome::kFailed;
      run.detail = "the output ends inside a test, so the run died";
    }
    Reset();
  }

  void AddExecutor(std::string_view rate) { executor_rate_ = source_.Number(rate); }

  void AddTransfer(std::string_view path, std::string_view bytes, std::string_view rate) {
    const auto size = ParseSize(bytes);
    if (!size) throw source_.Damaged(Quote(bytes) + " is not a number of bytes");
    transfers_.push_back({NormalizePath(path), FormatSize(*size), source_.Number(rate),
                          executor_rate_, source_.line()});
  }

  void AddIteration(std::string_view number, std::string_view rate) {
    if (is_open()) transfers_.back().iterations[source_.Number(number)] = source_.Number(rate);
  }

  void End(std::string_view aggregate_rate) {
    const double aggregate = source_.Number(aggregate_rate);
    if (is_damaged_ || !is_open()) {
      source_.LeaveOut("the test that ends here lacks some of its rows");
      return Reset();
    }
    const std::size_t line = source_.line();
    const std::size_t first = source_.results().size();
    Measurement shared = common_;
    if (transfers_.size() > 1) shared.key.params["test"] = Fingerprint();
    std::map<std::string, int> copies;
    for (const Transfer& transfer : transfers_) {
      source_.MoveTo(transfer.line);
      Measurement& run = source_.Add(shared);
      run.key.params.insert({{"transfer", transfer.path}, {"size", transfer.size}});
      if (const int copy = ++copies[transfer.path + " " + transfer.size]; copy > 1) {
        run.key.params["copy"] = std::to_string(copy);
      }
      for (const auto& [number, rate] : transfer.iterations) run.samples.push_back(rate);
      if (run.samples.empty()) run.samples = {transfer.rate};
      if (const auto rate = transfer.executor_rate) run.telemetry["executor_rate"] = *rate;
      run.telemetry["aggregate_rate"] = aggregate;
    }
    source_.MoveTo(line);
    if (transfers_.size() > 1) {
      shared.key.params["transfer"] = "all";
      shared.samples = {aggregate};
      source_.Add(std::move(shared));
    }
    // With CONTINUE_ON_ERROR, a test prints its rates after a mismatch.
    if (!mismatch_.empty()) source_.MarkWrong(first, mismatch_);
    Reset();
  }

 private:
  void Reset() {
    transfers_.clear();
    executor_rate_.reset();
    mismatch_.clear();
    has_title_ = is_damaged_ = false;
  }

  struct Transfer {
    std::string path;
    std::string size;
    double rate = 0;
    std::optional<double> executor_rate;
    std::size_t line = 0;
    std::map<double, double> iterations;  // By number; they are printed fastest first.
  };

  // A digest of the test's transfers that does not depend on their order.
  [[nodiscard]] std::string Fingerprint() const {
    Measurement all;
    for (const Transfer& transfer : transfers_) ++all.counters[transfer.path + " " + transfer.size];
    return std::to_string(transfers_.size()) + "#" + ContentIds().Next(all).substr(0, 8);
  }

  const Measurement& common_;
  Source& source_;
  std::vector<Transfer> transfers_;
  std::optional<double> executor_rate_;
  std::string mismatch_;  // The first error that says that this test copied wrong data.
  bool has_title_ = false;
  bool is_damaged_ = false;
};

// Test#,Transfer#,NumBytes,Src,Exe,Dst,CUs,BW(GB/s),Time(ms),...
void ReadOldCsvRow(std::vector<std::string> cells, Test& test, const Source& source) {
  if (cells.size() < 9) throw source.Damaged("this row is cut off");
  if (cells[1] != "ALL") {
    if (cells[4].starts_with('B')) cells[4][0] = 'D';  // A misprint in single-stream mode.
    test.AddTransfer(Join({cells[3], cells[4] + ":" + cells[6], cells[5]}, "->"), cells[2],
                     cells[7]);
  } else if (cells[4] == "ALL") {
    test.End(cells[7]);
  }
}

void ReadRow(const std::string& row, Test& test, const Source& source) {
  static const Regex begins_transfer(R"(Transfer \d+ \S+ GB/s|^Transfer \d+ \d)");
  static const Regex transfer(R"(^Transfer \d+ (\S+) GB/s \S+ ms (\d+) bytes (.*->.*->.+)$)");
  static const Regex iteration(R"(^Iter (\d+) (\S+) GB/s)");
  static const Regex sum(R"(^(Executor:|Aggregate \(CPU\)).*? (\S+) GB/s)");
  if (const auto parts = transfer.Find(row)) {
    test.AddTransfer((*parts)[3], (*parts)[2], (*parts)[1]);
  } else if (begins_transfer.Find(row)) {
    throw source.Damaged("this row is cut off, or mixed with other text");
  } else if (const auto numbers = iteration.Find(row)) {
    test.AddIteration((*numbers)[1], (*numbers)[2]);
  } else if (const auto total = sum.Find(row)) {
    (*total)[1] == "Executor:" ? test.AddExecutor((*total)[2]) : test.End((*total)[2]);
  }
}

// The preset `healthcheck` prints a verdict for each check, and under it the GPUs that were too
// slow. The number of those is the sample, so that a check that passes again has a result too.
bool ReadHealthCheck(std::string_view line, const Measurement& common, Source& source) {
  static const Regex verdict(R"(^Testing (.+?)[ .]*(PASS|FAIL)(?: \((\d+) test.*)?$)");
  const auto parts = verdict.Find(line);
  if (!parts) return false;
  Measurement check{
      .key = {.benchmark = common.key.benchmark,
              .params = {{"preset", "healthcheck"}, {"check", Join(Words((*parts)[1]), " ")}},
              .metric = "failures"},
      .samples = {0},
      .environment = common.environment};
  if ((*parts)[2] == "FAIL") {
    std::vector<std::string> causes{"the health check failed"};
    const std::size_t verdict_line = source.line();
    for (auto next = source.NextLine(); next && next->find("Criteria") != std::string_view::npos;
         next = source.NextLine()) {
      causes.push_back(Join(Words(*next), " "));
    }
    source.MoveTo(verdict_line);
    check.samples = {ParseNumber((*parts)[3]).value_or(1)};
    check.outcome = Outcome::kFailed;
    check.detail = AsDetail(Join(causes, "; "));
  }
  source.AddExtra(std::move(check));
  return true;
}

}  // namespace

bool ReadTransferBench(Source& source) {
  static const Regex old_csv_row(R"(^\d+, *(?:\d+|ALL), *\d+,)");
  static const Regex title(R"(^Test \d+:$)");
  static const Regex csv_banner(R"(^EnvVar,.*\(TransferBench v(.*)\))");
  const bool has_old_header = source.HasLine("Test#,Transfer#");
  const bool is_certain = has_old_header || source.HasLine("TransferBench v");
  if (!is_certain && !source.Mentions("GB/s") && !source.Mentions("CUs")) return false;
  const bool has_tests = is_certain || source.Mentions("Aggregate (CPU)");
  const std::size_t before = source.results().size();
  Measurement common{.key = {.benchmark = "transferbench", .metric = "bandwidth"}, .unit = "GB/s"};
  Test test(common, source);
  const auto read_row = [&](std::string_view line) {
    if (has_old_header && old_csv_row.Find(line)) {
      return ReadOldCsvRow(Cells(line, ','), test, source);
    }
    ReadTransferBenchSetting(line, common.environment);
    if (has_tests) ReadRow(WithoutSeparators(line), test, source);
  };
  while (const auto line = source.NextLine()) {
    if (line->starts_with('{') || (is_certain && ReadHealthCheck(*line, common, source))) continue;
    if (line->starts_with("TransferBench v")) test.Abandon();
    if (const auto version = csv_banner.Find(*line))
      source.SetEnvironment("transferbench", (*version)[1]);
    if (const auto error = After(*line, "[ERROR]"); error && has_tests) {
      test.AddError(*error);
      source.supplements().back().is_extra = !is_certain;
    } else if (has_tests && title.Find(*line)) {
      test.Begin();
    } else if (!source.TryRow([&] { read_row(*line); })) {
      test.MarkDamaged();
    }
  }
  test.Abandon();
  source.MoveTo(0);
  ReadTransferBenchTables(common, source);
  return is_certain || source.results().size() > before;
}

}  // namespace benchwatch
