#include "daemon/store/postgres/move/table_copier.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <optional>

#include "core/base/text.h"

namespace benchwatch::daemon {
namespace {

constexpr std::string_view kCopyingStage = "Copying";
constexpr std::int64_t kRowsBetweenReports = 1024;

std::string_view BytesIn(const SqlValue& value) {
  if (const auto* blob = std::get_if<Blob>(&value)) return blob->bytes;
  const auto* text = std::get_if<std::string_view>(&value);
  return text == nullptr ? "" : *text;
}

std::uint64_t HashOfValue(const SqlValue& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return *integer;
  if (const auto* truth = std::get_if<bool>(&value)) return *truth ? 1 : 0;
  if (const auto* real = std::get_if<double>(&value)) {
    return *real == 0 ? 0 : std::bit_cast<std::uint64_t>(*real);  // SQLite drops the sign of zero.
  }
  return std::hash<std::string_view>()(BytesIn(value));
}

// `words` is only a buffer.
std::uint64_t HashOfRow(TableRow row, std::vector<std::uint64_t>& words) {
  words.clear();
  for (const SqlValue& value : row) {
    words.push_back(value.index());
    words.push_back(HashOfValue(value));
  }
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(std::uint64_t)});
}

}  // namespace

TableCopier::TableCopier(MoveSide& source, MoveSide& target, std::span<const TableLayout> tables,
                         const MoveRequest& request)
    : source_(source), target_(target), tables_(tables), request_(request) {
  for (const TableLayout& table : tables) {
    rows_.push_back(
        source.sql().Integer("SELECT count(*) FROM " + source.NameOf(table)).value_or(0));
    total_ += rows_.back();
  }
}

void TableCopier::Prepare(MoveSide& target, std::span<const TableLayout> tables) {
  for (const TableLayout& table : tables) target.Empty(table);
  CleanUp(target);
  target.sql().Execute(
      "CREATE TABLE benchwatch_copied (name text PRIMARY KEY, row_count bigint NOT NULL)");
}

void TableCopier::CleanUp(MoveSide& target) {
  target.sql().Execute("DROP TABLE IF EXISTS benchwatch_copied");
}

std::int64_t TableCopier::CopiedRowsOf(const TableLayout& table) const {
  return target_.sql()
      .Integer("SELECT row_count FROM benchwatch_copied WHERE name = ?", table.name)
      .value_or(0);
}

void TableCopier::CountRow(std::string_view stage) {
  ++done_;
  if (done_ % kRowsBetweenReports == 0 && done_ < total_) request_.progress(stage, done_, total_);
}

void TableCopier::Copy() {
  done_ = 0;
  for (const TableLayout& table : tables_) done_ += CopiedRowsOf(table);
  if (done_ > 0) request_.say(fmt::format("Resuming after {} of {} rows.", done_, total_));
  for (std::size_t i = 0; i < tables_.size(); ++i) {
    const std::int64_t copied = CopiedRowsOf(tables_[i]);
    if (copied < rows_[i]) CopyTable(tables_[i], copied);
  }
  request_.progress(kCopyingStage, total_, total_);
}

void TableCopier::CopyTable(const TableLayout& table, std::int64_t copied) {
  std::optional<Transaction> transaction;
  std::size_t bytes = 0;
  const auto commit = [&] {
    target_.Flush(table);
    target_.sql().Execute(UpsertSql("benchwatch_copied", "name", "row_count"), table.name, copied);
    transaction->Commit();
    transaction.reset();
    bytes = 0;
  };
  source_.Read(table, copied, [&](TableRow row) {
    if (!transaction) transaction.emplace(target_.sql());
    target_.Add(table, row);
    ++copied;
    for (const SqlValue& value : row) bytes += sizeof(std::int64_t) + BytesIn(value).size();
    if (bytes >= request_.bytes_in_step) commit();
    CountRow(kCopyingStage);
  });
  if (transaction) commit();
}

// A sum does not depend on the order of the rows, so each database reads them in its fastest way.
std::vector<TableCopier::Digest> TableCopier::DigestsOf(MoveSide& side, std::string_view stage) {
  done_ = 0;
  std::vector<Digest> digests;
  std::vector<std::uint64_t> words;
  for (const TableLayout& table : tables_) {
    Digest& digest = digests.emplace_back();
    side.Read(table, std::nullopt, [&](TableRow row) {
      ++digest.rows;
      digest.sum_of_hashes += HashOfRow(row, words);
      CountRow(stage);
    });
  }
  request_.progress(stage, total_, total_);
  return digests;
}

void TableCopier::Check() {
  const std::vector<Digest> original = DigestsOf(source_, "Checking the original");
  const std::vector<Digest> copy = DigestsOf(target_, "Checking the copy");
  std::vector<std::string> differences;
  Transaction transaction(target_.sql());
  for (std::size_t i = 0; i < tables_.size(); ++i) {
    if (original[i] == copy[i]) continue;
    differences.push_back(fmt::format(
        "the table \"{}\" has {}", tables_[i].name,
        copy[i].rows == original[i].rows
            ? "other values"
            : fmt::format("{} instead of {}", Count(copy[i].rows, "row"), original[i].rows)));
    target_.Empty(tables_[i]);
    target_.sql().Execute("DELETE FROM benchwatch_copied WHERE name = ?", tables_[i].name);
  }
  transaction.Commit();
  if (differences.empty()) return;
  throw StoreError(target_.place(),
                   {"the copy differs from the original: " + Join(differences, ", and "),
                    "the original still holds the store; run this command again to copy what "
                    "differs once more"});
}

}  // namespace benchwatch::daemon
