#include "core/import/large_files/result_stream.h"

#include "core/base/collect.h"
#include "core/base/digest.h"
#include "core/import/completion.h"
#include "core/import/content_id.h"
#include "core/import/formats.h"
#include "core/import/large_files/text_pieces.h"
#include "core/import/parsing/json_values.h"
#include "core/import/parsing/records.h"
#include "core/import/readers/result_csv.h"
#include "core/json/measurement_json.h"
#include "core/sql/sqlite.h"

namespace benchwatch {
namespace {

constexpr std::string_view kScratchTables = R"sql(
-- How often each content has occurred, for ContentIds.
CREATE TABLE contents (digest TEXT PRIMARY KEY, count INTEGER) WITHOUT ROWID;
-- A CSV file is read twice, which standard input does not allow.
CREATE TABLE pieces (id INTEGER PRIMARY KEY, first_line INTEGER, text BLOB, is_last INTEGER);
-- The runs of a CSV file. Until its end, a named run may get more rows.
CREATE TABLE runs (id INTEGER PRIMARY KEY, name TEXT UNIQUE, place TEXT, result_line TEXT);
)sql";

// What the rows of one run of a CSV file have in common. Nothing if each row is a run.
std::optional<std::string> NameOfRun(const Measurement& part) {
  if (part.run.empty() && part.id.empty()) return std::nullopt;
  const Measurement name{.id = part.id, .key = part.key, .run = part.run, .outcome = part.outcome};
  return Sha256(ToJson(name).Dump());
}

// Reads a file of several pieces in one of our own two formats.
class PieceReader {
 public:
  PieceReader(TextPieces& pieces, std::string name, const ReadingSettings& settings,
              const std::function<void(ReadResult)>& take)
      : pieces_(pieces), name_(std::move(name)), settings_(settings), take_(take) {}

  void ReadResultLines() {
    ForEachPiece(
        BetweenJsonValues(), Source::Content::kAnything,
        [this](Source& piece, std::string_view /*text*/) {
          if (const auto format = ReadAnyFormat(piece);
              format && format->read_json != ReadResultLine) {
            throw piece.Mistake({"result lines are followed here by " + std::string(format->name),
                                 "put each format in a file of its own"});
          }
          Complete(piece.results());
          for (ReadResult& result : piece.results()) Deliver(std::move(result));
        });
  }

  void ReadCsv(ResultCsv& csv) {
    constexpr auto kTable = Source::Content::kPieceOfTable;
    ForEachPiece(BetweenCsvRows(csv.header_line()), kTable,
                 [&](Source& piece, std::string_view text) {
                   csv.Survey(piece, pieces_.was_last());
                   scratch_.Execute("INSERT INTO pieces VALUES (NULL, ?, ?, ?)",
                                    static_cast<std::int64_t>(piece.LineAt(0)), Blob{text},
                                    pieces_.was_last() ? 1 : 0);
                 });
    for (Query row = scratch_.Select("SELECT text, first_line, is_last FROM pieces ORDER BY id");
         row.Next();) {
      Source piece(row.Text("text"), name_, settings_, row.Integer("first_line"), kTable);
      csv.Read(piece, row.Bool("is_last"));
      StoreRuns(piece);
    }
    for (Query row = scratch_.Select("SELECT place, result_line FROM runs ORDER BY id");
         row.Next();) {
      Deliver({Load(row.Text("result_line")), row.Text("place")});
    }
  }

  [[nodiscard]] bool has_results() const { return has_results_; }

 private:
  void ForEachPiece(const CutRule& may_cut, Source::Content content,
                    const std::function<void(Source&, std::string_view text)>& read) {
    std::size_t first_line = 1;
    do {
      const std::string text = pieces_.Take(may_cut);
      Source piece(text, name_, settings_, first_line, content);
      read(piece, text);
      first_line = piece.LineAt(piece.text().size());
    } while (!pieces_.was_last());
  }

  void Complete(std::vector<ReadResult>& results) {
    for (ReadResult& result : results) FillIn(result.measurement, settings_);
    const auto warn_once = [this](const Error& warning) {
      if (!std::exchange(warned_of_pool_, true)) settings_.warn(warning);
    };
    if (!settings_.pool.empty()) JoinPool(results, {.pool = settings_.pool, .warn = warn_once});
    for (const ReadResult& result : results) CheckResult(result);
  }

  // Stores the results of a piece of CSV, or adds them to the runs that earlier pieces began.
  void StoreRuns(Source& piece) {
    std::vector<ReadResult>& parts = piece.results();
    const auto names =
        Collect(parts, [](const ReadResult& part) { return NameOfRun(part.measurement); });
    Complete(parts);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      ReadResult run = std::move(parts[i]);
      if (Query row =
              scratch_.Select("SELECT place, result_line FROM runs WHERE name = ?", names[i]);
          row.Next()) {
        const ReadResult part =
            std::exchange(run, {Load(row.Text("result_line")), row.Text("place")});
        AddSamples(part.measurement, part.place, run.measurement);
        CheckResult(run);
      }
      scratch_.Execute(
          "INSERT INTO runs VALUES (NULL, ?1, ?2, ?3) ON CONFLICT DO UPDATE SET result_line = ?3",
          names[i], run.place, ToJson(run.measurement).Dump());
    }
  }

  [[nodiscard]] Measurement Load(const std::string& result_line) const {
    return MeasurementFromJson(Json::Parse(result_line, name_), name_);
  }

  void Deliver(ReadResult result) {
    if (result.measurement.id.empty()) result.measurement.id = ids_.Next(result.measurement);
    has_results_ = true;
    take_(std::move(result));
  }

  std::int64_t CountEarlier(const std::string& digest) {
    const auto earlier = scratch_.Integer("SELECT count FROM contents WHERE digest = ?", digest);
    scratch_.Execute("REPLACE INTO contents VALUES (?, ?)", digest, earlier.value_or(0) + 1);
    return earlier.value_or(0);
  }

  TextPieces& pieces_;
  std::string name_;
  const ReadingSettings& settings_;
  const std::function<void(ReadResult)>& take_;
  SqliteDatabase scratch_ = SqliteDatabase::Temporary(kScratchTables);
  Transaction uncommitted_{scratch_};
  ContentIds ids_{[this](const std::string& digest) { return CountEarlier(digest); }};
  bool warned_of_pool_ = false;
  bool has_results_ = false;
};

// Which of our own formats the first piece of a file is in, if any.
struct OwnFormat {
  std::unique_ptr<ResultCsv> csv;
  bool result_lines = false;
};

OwnFormat Recognize(std::string_view first_piece, const std::string& name,
                    ReadingSettings settings) {
  if (settings.regex || LooksBinary(first_piece)) return {};
  settings.warn = [](const Error& /*warning*/) {};  // The warnings come when the file is read.
  Source source(first_piece, name, settings);
  try {
    for (const ResultFormat& format : ResultFormats()) {
      source.MoveTo(0);
      if (format.read_text == ReadResultCsv) {
        // Only its header shows which prefixes the rows of a log have, so a log is read whole.
        if (auto csv = ResultCsv::Find(source)) {
          return {source.is_cluster_log() ? nullptr : std::move(csv)};
        }
      } else if (format.read_text != nullptr && format.read_text(source)) {
        return {};
      }
    }
  } catch (const InputError&) {
    return {};  // Another tool's output may make sense only as a whole.
  }
  try {
    const std::optional<ResultFormat> format = ReadAnyFormat(source);
    return {.result_lines = format && format->read_json == ReadResultLine};
  } catch (const InputError&) {
    return {.result_lines = IsNamedAsLines(source)};
  }
}

}  // namespace

void StreamResultFile(const std::string& path, const ReadingSettings& settings,
                      const std::function<void(ReadResult)>& take) {
  const std::string name = NameOfInput(path);
  TextPieces pieces(path);
  const std::string_view first_piece = pieces.Peek(BetweenJsonValues());
  const OwnFormat own = pieces.was_last() ? OwnFormat() : Recognize(first_piece, name, settings);
  if (!own.csv && !own.result_lines) {
    for (ReadResult& result : ParseResults(pieces.TakeRest(), name, settings)) {
      take(std::move(result));
    }
    return;
  }
  PieceReader reader(pieces, name, settings, take);
  own.csv ? reader.ReadCsv(*own.csv) : reader.ReadResultLines();
  if (!reader.has_results()) RefuseEmpty(name);
}

}  // namespace benchwatch
