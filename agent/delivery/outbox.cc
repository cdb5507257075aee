#include "agent/delivery/outbox.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cctype>
#include <filesystem>
#include <utility>

#include "core/base/units.h"
#include "core/json/measurement_json.h"
#include "core/os/files.h"

namespace benchwatch::agent {
namespace {

// Only the oldest results are ever removed, so the sequence has no gaps.
constexpr std::array<std::string_view, 1> kOutboxMigrations{R"sql(
CREATE TABLE results (
  sequence INTEGER PRIMARY KEY AUTOINCREMENT,
  line TEXT NOT NULL  -- a result line
);

CREATE TABLE state (
  bytes INTEGER NOT NULL,    -- of all lines
  removed INTEGER NOT NULL,  -- the last sequence that is gone
  dropped INTEGER NOT NULL,
  salvaged INTEGER NOT NULL  -- whether it has taken over from a damaged file
);
INSERT INTO state VALUES (0, 0, 0, 0);

CREATE TRIGGER added AFTER INSERT ON results
BEGIN UPDATE state SET bytes = bytes + length(CAST(new.line AS BLOB)); END;
CREATE TRIGGER removed AFTER DELETE ON results
BEGIN UPDATE state SET bytes = bytes - length(CAST(old.line AS BLOB)),
                       removed = max(removed, old.sequence); END;
)sql"};
constexpr const char* kUnsalvaged = ".unsalvaged";
constexpr Schema kOutboxSchema{.application_id = 0x42574F42, .migrations = kOutboxMigrations};

// Nothing if the part of the file that has the answer is damaged.
template <typename Read>
auto IfReadable(const Read& read) -> decltype(read()) {
  try {
    return read();
  } catch (const StoreError&) {
    return std::nullopt;
  }
}

// Copies each result that can still be reached, and counts the others as dropped.
void Salvage(const std::string& damaged, SqliteDatabase& fresh) {
  const SqliteDatabase old(damaged);
  const auto integer = [&old](const char* sql) {
    return IfReadable([&] { return old.Integer(sql); });
  };
  integer("PRAGMA writable_schema = ON");  // Without it, a file that is cut short gives nothing.
  std::int64_t dropped = integer("SELECT dropped FROM state").value_or(0);
  auto first = integer("SELECT removed + 1 FROM state");
  if (!first) first = integer("SELECT min(sequence) FROM results");
  auto last = integer("SELECT seq FROM sqlite_sequence");
  if (!last) last = integer("SELECT max(sequence) FROM results");
  for (auto sequence = first.value_or(1); first && sequence <= last; ++sequence) {
    const auto line = IfReadable([&]() -> std::optional<std::string> {
      Query row = old.Select("SELECT line FROM results WHERE sequence = ?", sequence);
      return row.Next() ? std::optional(row.Text("line")) : std::nullopt;
    });
    if (line) fresh.Execute("INSERT INTO results (line) VALUES (?)", *line);
    dropped += line ? 0 : 1;
  }
  fresh.Execute("UPDATE state SET dropped = ?, salvaged = 1", dropped);
}

// The path of a damaged outbox that has been set aside beside `file`. Empty if there is none.
std::string FindDamagedFile(const std::filesystem::path& file) {
  for (const std::string& name : ListFolder(file.parent_path())) {
    if (name.starts_with(file.filename().string() + ".damaged-") &&
        std::isdigit(name.back()) != 0) {
      return file.parent_path() / name;
    }
  }
  return "";
}

}  // namespace

template <typename Work>
auto Outbox::Use(const Work& work) {
  try {
    if (!database_) Open();
    return work(*database_);
  } catch (const DamageError&) {
    database_.reset();
    peeked_ = confirmed_ = 0;
    MoveDatabase(file_, file_ + kUnsalvaged);
    Open();
    return work(*database_);
  }
}

Outbox::Outbox(std::string file, const Log& log) : file_(std::move(file)), log_(log) {
  Use([](SqliteDatabase& database) { database.CheckPages(); });
}

// A damaged file keeps its interim name until it is salvaged, so that a crash repeats the salvage.
void Outbox::Open() {
  SqliteDatabase database(file_, kOutboxSchema);
  if (const std::string unsalvaged = file_ + kUnsalvaged; access(unsalvaged.c_str(), F_OK) == 0) {
    Transaction transaction(database);
    if (database.Integer("SELECT salvaged FROM state") == 0) Salvage(unsalvaged, database);
    transaction.Commit();
    const std::string damaged = FreeName(file_ + ".damaged");
    MoveDatabase(unsalvaged, damaged);
    log_.Warn("the outbox was damaged, and is now " + damaged);
  }
  database_.emplace(std::move(database));
}

void Outbox::SetCapacity(std::uint64_t bytes) { capacity_ = bytes; }

bool Outbox::Append(const Measurement& result) {
  unwritten_.push_back(ToJson(result).Dump());
  return Write();
}

bool Outbox::Flush() { return write_failure_.empty() || Write(); }

bool Outbox::Write() {
  try {
    Use([this](SqliteDatabase& database) {
      Transaction transaction(database);
      database.Execute("DELETE FROM results WHERE sequence <= ?", confirmed_);
      if (unsaved_drops_ > 0)
        database.Execute("UPDATE state SET dropped = dropped + ?", unsaved_drops_);
      for (const std::string& line : unwritten_)
        database.Execute("INSERT INTO results (line) VALUES (?)", line);
      DropOldest();
      transaction.Commit();
    });
  } catch (const StoreError& error) {
    if (write_failure_.empty()) {
      write_failure_ = "nothing is measured until its outbox can be written: " + OneLine(error);
      log_.Warn(write_failure_);
    }
    return false;
  }
  unwritten_.clear();
  unsaved_drops_ = 0;
  write_failure_.clear();
  return true;
}

// The newest result is never dropped, however large it is.
void Outbox::DropOldest() {
  const auto too_full = [this] {
    return capacity_ &&
           std::cmp_greater(database_->Integer("SELECT bytes FROM state").value_or(0), *capacity_);
  };
  std::int64_t dropped = 0;
  while (too_full() &&
         database_->CountChanged(
             "DELETE FROM results WHERE sequence = (SELECT min(sequence) FROM results) "
             "AND sequence < (SELECT max(sequence) FROM results)") > 0) {
    ++dropped;
  }
  if (dropped == 0) return;
  database_->Execute("UPDATE state SET dropped = dropped + ?", dropped);
  if (std::exchange(overflowing_, true)) return;
  log_.Warn(
      fmt::format("the outbox is full, so its oldest results are dropped; bring the daemon back, "
                  "or raise outbox_size from {}",
                  FormatSize(*capacity_)));
}

PendingResults Outbox::Peek(std::size_t most_results, std::size_t most_bytes) {
  return Use([&](SqliteDatabase& database) {
    PendingResults pending;
    std::size_t bytes = 0;
    for (Query row = database.Select(
             "SELECT sequence, line FROM results WHERE sequence > ? ORDER BY sequence LIMIT ?",
             confirmed_, static_cast<std::int64_t>(most_results));
         row.Next();) {
      try {
        Measurement next = MeasurementFromJson(Json::Parse(row.Text("line"), "outbox"), "outbox");
        bytes += ApproximateBytes(next);
        if (bytes > most_bytes && !pending.measurements.empty()) break;
        pending.measurements.push_back(std::move(next));
      } catch (const InputError&) {
        ++pending.unreadable;
      }
      pending.last = row.Integer("sequence");
    }
    peeked_ = pending.last;
    return pending;
  });
}

void Outbox::Confirm(std::int64_t last, std::int64_t dropped) {
  if (last > peeked_) return;  // The number is from a file that has since been replaced.
  confirmed_ = std::max(confirmed_, last);
  unsaved_drops_ += dropped;
  overflowing_ = false;
  Write();
}

OutboxState Outbox::State() {
  OutboxState state = Use([this](SqliteDatabase& database) {
    Query row = database.Select(
        "SELECT max(0, (SELECT max(sequence) FROM results) - max(removed, ?)) AS waiting, "
        "dropped FROM state",
        confirmed_);
    if (!row.Next()) throw DamageError(file_, {"is damaged"});
    return OutboxState{row.Integer("waiting") + std::ssize(unwritten_),
                       row.Integer("dropped") + unsaved_drops_, write_failure_};
  });
  if (const std::string damaged = FindDamagedFile(file_);
      state.problem.empty() && !damaged.empty()) {
    state.problem =
        "its outbox was damaged, and results may be lost; check the disk, and then remove " +
        damaged;
  }
  return state;
}

}  // namespace benchwatch::agent
