// The tables of TransferBench's presets: p2p, a2a, a2asweep, scaling and schmoo.

#include "core/import/readers/transferbench_tables.h"

#include <fmt/core.h>

#include <set>

#include "core/base/units.h"
#include "core/import/readers/transferbench_lines.h"

namespace benchwatch {
namespace {

// The words of `row`, with "GPU 01" and "GPU01" both as "GPU1".
std::vector<std::string> Names(const std::string& row) {
  static const Regex numbered(R"(^([CG]PU)0*(\d+)$)");
  std::vector<std::string> names;
  for (const std::string& word : Words(row)) {
    if (!names.empty() && (names.back() == "CPU" || names.back() == "GPU")) {
      names.back() += word;
    } else {
      names.push_back(word);
    }
    if (const auto parts = numbered.Find(names.back())) {
      names.back() = fmt::format("{}{}", (*parts)[1], (*parts)[2]);
    }
  }
  return names;
}

class Tables {
 public:
  Tables(const Measurement& common, Source& source) : common_(common), source_(source) {}

  void Read(const std::string& row) {
    static const Regex size(R"((?:^Bytes Per Direction|Copying|^Bytes to transfer:) (\d+))");
    static const Regex title(R"(^(Uni|Bi)directional .*?(?:\[(\w+) read.*)?(GFX|DMA)\)?$)");
    static const Regex total(R"(^(Average|Aggregate) bandwidth \(([CG]PU) Timed\):? (\S+))");
    if (const auto bytes = size.Find(row)) {
      size_ = FormatSize(ParseSize((*bytes)[1]).value_or(0));
    } else if (const auto parts = title.Find(row)) {
      title_ = {{"preset", "p2p"},
                {"ways", (*parts)[1] == "Uni" ? "1" : "2"},
                {"executor", std::string((*parts)[3])}};
      if ((*parts)[2] == "Remote") title_["read"] = "remote";
    } else if (const auto block = After(row, "Blocksize:")) {
      block_size_ = *block;
    } else if (const auto sum = total.Find(row)) {
      Add({{"preset", "a2a"},
           {"transfer", fmt::format("{} by {} time", Lower((*sum)[1]), (*sum)[2])}},
          std::string((*sum)[3]));
    } else if (row.starts_with("Averages") || row.starts_with("Best") ||
               row.starts_with("RTotal")) {
      EndTable();
    } else if (const std::vector<std::string> names = Names(row); names.size() > 1) {
      ReadHeader(names);
      if (!columns_.empty()) is_matrix_ ? ReadMatrixRow(names) : ReadGridRow(names);
    }
  }

  // A matrix has as many sources as destinations.
  void EndTable() {
    if (is_matrix_ && sources_.size() < columns_.size()) {
      source_.WarnOfEarlyEnd(
          fmt::format("a matrix ends after {} of its {} rows", sources_.size(), columns_.size()));
    }
    columns_.clear();
    sources_.clear();
  }

 private:
  void CheckIsWhole(const std::vector<std::string>& cells, std::size_t needed) const {
    if (cells.size() < needed) throw source_.Damaged("this row is cut off");
    if (cells.size() == needed && source_.MayBeCutOff()) {
      source_.WarnOfEarlyEnd("the last line has no line end, so its last rate may be cut short");
    }
  }

  void ReadHeader(const std::vector<std::string>& names) {
    const std::string& corner = names.front();
    const bool is_matrix = corner.starts_with("SRC") && corner.find("\\DST") != std::string::npos;
    if (is_matrix) {
      params_ = title_.empty() ? TextMap{{"preset", "a2a"}} : std::exchange(title_, {});
    } else if (corner == "#CUs\\Unroll") {
      params_ = {{"preset", "a2asweep"}};
      SetIfKnown(params_, "block_size", block_size_);
    } else if (corner == "NumCUs" || corner == "#CUs") {
      params_ = {{"preset", corner == "NumCUs" ? "scaling" : "schmoo"}};
    } else {
      return;
    }
    EndTable();
    is_matrix_ = is_matrix;
    columns_.assign(names.begin() + 1, names.end());
    if (is_matrix)
      std::erase_if(columns_, [](const std::string& name) { return name.find("PU") != 1; });
  }

  void ReadMatrixRow(const std::vector<std::string>& cells) {
    const bool has_arrow = cells[1] == "->" || cells[1] == "<-" || cells[1] == "<->";
    if (cells[0].find("PU") != 1 || !(has_arrow || cells[1] == "N/A" || ParseNumber(cells[1])))
      return;
    const std::size_t first = has_arrow ? 2 : 1;
    sources_.insert(cells[0]);
    CheckIsWhole(cells, first + columns_.size());
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      TextMap params = params_;
      params["transfer"] = cells[0] + (has_arrow ? cells[1] : "->") + columns_[i];
      Add(std::move(params), cells[first + i]);
    }
  }

  void ReadGridRow(const std::vector<std::string>& cells) {
    if (!ParseInteger(cells[0]) || !(cells[1] == "N/A" || ParseNumber(cells[1]))) return;
    CheckIsWhole(cells, 1 + columns_.size());
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      TextMap params = params_;
      params["sub_executors"] = cells[0];
      const std::string& column = columns_[i];
      params[params_["preset"] == "a2asweep" ? "unroll" : "transfer"] =
          column.substr(0, column.find("(Min)"));
      Add(std::move(params), cells[i + 1]);
    }
  }

  void Add(TextMap params, const std::string& cell) {
    if (cell == "N/A") return;
    SetIfKnown(params, "size", size_);
    Measurement run = common_;
    run.key.params = std::move(params);
    run.samples = {source_.Number(cell)};
    source_.Add(std::move(run));
  }

  const Measurement& common_;
  Source& source_;
  std::string size_;
  std::string block_size_;
  TextMap title_;  // For the next matrix.
  TextMap params_;
  std::vector<std::string> columns_;
  std::set<std::string> sources_;  // The rows of a matrix so far.
  bool is_matrix_ = false;
};

}  // namespace

void ReadTransferBenchTables(const Measurement& common, Source& source) {
  Tables tables(common, source);
  while (const auto line = source.NextLine()) {
    if (line->starts_with('{')) continue;
    if (line->starts_with("TransferBench v")) tables.EndTable();
    // `common` has the settings of the log's last run, and this table may be an earlier run's.
    TextMap setting;
    ReadTransferBenchSetting(*line, setting);
    for (const auto& [name, value] : setting) source.SetEnvironment(name, value);
    source.TryRow([&] { tables.Read(WithoutSeparators(*line)); });
  }
  tables.EndTable();
}

}  // namespace benchwatch
