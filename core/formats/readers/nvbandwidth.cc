#include <algorithm>
#include <map>

#include "core/formats/readers/formats.h"
#include "core/formats/readers/json_values.h"

namespace benchwatch {
namespace {

// What the text and the JSON have in common.
class Report {
 public:
  explicit Report(Source& source) : source_(source) {}

  void SetDriver(std::string_view version) { SetIfKnown(environment_, "driver", version); }

  // From "0: NVIDIA H200 (00000000:00:06)".
  void AddGpu(std::string_view text) {
    static const Pattern gpu(R"(^(\d+): (.*?)(?: \([\w:.]+\))?$)");
    if (const auto parts = gpu.Find(text)) models_[std::string((*parts)[1])] = (*parts)[2];
  }

  void AddCell(const std::string& test, std::string_view description, const std::string& row,
               const std::string& column, const std::string& cell) {
    if (cell == "N/A" || source_.Number(cell) == 0) return;
    const bool is_latency = description.ends_with("(ns)");
    if (!is_latency && !description.ends_with("(GB/s)")) {
      throw source_.Damaged(Quote(description) + " ends in neither (GB/s) nor (ns)");
    }
    Measurement& run = source_.Add(
        {.key = {.benchmark = test,
                 .params = {{"matrix",
                             std::string(Trim(description.substr(0, description.rfind('('))))},
                            {"row", row},
                            {"column", column}},
                 .metric = is_latency ? "time" : "bandwidth",
                 .device = "gpu" + column},
         .unit = is_latency ? "ns" : "GB/s",
         .samples = {source_.Number(cell)},
         .environment = environment_});
    SetIfKnown(run.environment, "gpu", models_[column]);
  }

  void AddUnmeasured(const std::string& test, Outcome outcome, const std::string& detail) {
    source_.Add({.key = {.benchmark = test}, .outcome = outcome, .detail = detail});
  }

 private:
  Source& source_;
  TextMap environment_;
  TextMap models_;
};

bool IsIndex(const std::string& word) { return ParseInteger(word).has_value(); }

// Reads the matrix under `description`, up to the line that ends it.
void ReadMatrix(const std::string& test, std::string_view description, Report& report,
                Source& source) {
  std::vector<std::string> columns;
  while (const auto line = source.NextLine()) {
    if (line->starts_with("SUM ") || line->starts_with("Running ") || line->starts_with("NOTE:") ||
        line->ends_with("(GB/s)") || line->ends_with("(ns)")) {
      source.MoveTo(source.line() - 1);
      return;
    }
    const std::vector<std::string> words = Words(*line);
    if (!IsIndex(words[0])) continue;
    if (columns.empty()) {
      if (std::all_of(words.begin(), words.end(), IsIndex)) columns = words;
      continue;
    }
    if (words.size() != columns.size() + 1)
      throw source.Damaged("this row does not match its header");
    for (std::size_t i = 0; i < columns.size(); ++i) {
      report.AddCell(test, description, words[0], columns[i], words[i + 1]);
    }
  }
  throw source.Damaged("the output ends inside a matrix");
}

}  // namespace

bool ReadNvbandwidthText(Source& source) {
  static const Pattern running(R"(^Running (\w+)\.$)");
  if (!source.HasLine("nvbandwidth Version") &&
      !(source.HasLine("SUM ") && source.Mentions("(column)")))
    return false;
  if (source.Mentions("\"testcases\"")) return false;
  Report report(source);
  std::string test;
  bool answered = true;
  const auto end_test = [&] {
    if (!answered) report.AddUnmeasured(test, Outcome::kFailed, "the test printed no result");
  };
  while (const auto line = source.NextLine()) {
    if (const auto version = After(*line, "Driver Version:")) report.SetDriver(*version);
    if (const auto gpu = After(*line, "Device ")) report.AddGpu(*gpu);
    if (line->starts_with("Waived")) answered = true;
    if (const auto name = running.Find(*line)) {
      end_test();
      test = (*name)[1];
      answered = false;
    } else if (!test.empty() && (line->ends_with("(GB/s)") || line->ends_with("(ns)"))) {
      ReadMatrix(test, *line, report, source);
      answered = true;
    }
  }
  end_test();
  return true;
}

bool ReadNvbandwidthJson(const Json& json, Source& source) {
  const Json root = json["nvbandwidth"];
  if (root.type() != Json::Type::kObject) return false;
  Report report(source);
  report.SetDriver(root["Driver Version"].AsText());
  for (const std::string& gpu : root["GPU Device list"].AsTexts()) report.AddGpu(gpu);
  if (Has(root, "error"))
    report.AddUnmeasured("nvbandwidth", Outcome::kFailed, root["error"].AsText());
  const std::vector<Json> tests = root["testcases"].Items();
  std::map<std::string, const Json*> last_entries;
  for (const Json& test : tests) last_entries[test["name"].AsText()] = &test;
  for (const Json& test : tests) {
    const std::string name = test["name"].AsText();
    const std::string status = (*last_entries[name])["status"].AsText();
    if (status != "Passed") {
      if (last_entries[name] != &test) continue;
      report.AddUnmeasured(name, status == "Waived" ? Outcome::kSkipped : Outcome::kFailed,
                           "nvbandwidth's status: " + status);
      continue;
    }
    const std::string description(Trim(test["bandwidth_description"].AsText()));
    const std::vector<Json> rows = test["bandwidth_matrix"].Items();
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const std::vector<std::string> cells = rows[row].AsTexts();
      for (std::size_t column = 0; column < cells.size(); ++column) {
        report.AddCell(name, description, std::to_string(row), std::to_string(column),
                       cells[column]);
      }
    }
  }
  return true;
}

}  // namespace benchwatch
