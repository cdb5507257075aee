#include "agent/outbox.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "core/base/units.h"
#include "core/formats/measurement_json.h"

namespace benchwatch {
namespace {

// Only the oldest results are ever removed, so the sequence has no gaps.
constexpr std::array<std::string_view, 1> kMigrations{R"sql(
CREATE TABLE results (
  sequence INTEGER PRIMARY KEY AUTOINCREMENT,
  line TEXT NOT NULL  -- a result line
);

CREATE TABLE state (
  bytes INTEGER NOT NULL,    -- of all lines
  dropped INTEGER NOT NULL,
  damaged TEXT NOT NULL      -- the name of the file that this one replaces
);
INSERT INTO state VALUES (0, 0, '');

CREATE TRIGGER added AFTER INSERT ON results
BEGIN UPDATE state SET bytes = bytes + length(CAST(new.line AS BLOB)); END;
CREATE TRIGGER removed AFTER DELETE ON results
BEGIN UPDATE state SET bytes = bytes - length(CAST(old.line AS BLOB)); END;
)sql"};
constexpr Schema kSchema{.application_id = 0x42574F42, .migrations = kMigrations};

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
void Salvage(const std::string& damaged, Database& fresh) {
  constexpr std::int64_t kMostMissesInARow = 100'000;
  const Database old(damaged);
  const auto integer = [&old](const char* sql) {
    return IfReadable([&] { return old.Integer(sql); });
  };
  std::int64_t dropped = integer("SELECT dropped FROM state").value_or(0);
  const auto first = integer("SELECT min(sequence) FROM results");
  const auto last = integer("SELECT seq FROM sqlite_sequence");
  std::int64_t misses = 0;
  // From the newest back, since the oldest is not known if its page is the damaged one.
  std::vector<std::string> lines;
  for (auto sequence = last.value_or(0);
       sequence >= first.value_or(1) && misses < kMostMissesInARow; --sequence) {
    const auto line = IfReadable([&]() -> std::optional<std::string> {
      Query row = old.Select("SELECT line FROM results WHERE sequence = ?", sequence);
      return row.Next() ? row.Text(0) : "";
    });
    if (line == "") break;
    misses = line ? 0 : misses + 1;
    line ? lines.push_back(*line) : static_cast<void>(++dropped);
  }
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    fresh.Execute("INSERT INTO results (line) VALUES (?)", *line);
  }
  fresh.Execute("UPDATE state SET dropped = ?", dropped);
}

}  // namespace

template <typename Work>
auto Outbox::Use(const Work& work) {
  const std::lock_guard lock(mutex_);
  try {
    if (!database_) database_.emplace(file_, kSchema);
    return work(*database_);
  } catch (const DamageError&) {
    Replace();
    return work(*database_);
  }
}

Outbox::Outbox(std::string file, const Log& log) : file_(std::move(file)), log_(log) {
  Use([](Database& database) { database.CheckPages(); });
}

void Outbox::Replace() {
  database_.reset();
  peeked_ = 0;
  const std::string damaged = SetAside(file_, "damaged");
  log_.Warn("the outbox was damaged, and is now " + damaged);
  Database& fresh = database_.emplace(file_, kSchema);
  fresh.Execute("UPDATE state SET damaged = ?", damaged);
  Transaction transaction(fresh);
  Salvage(damaged, fresh);
  transaction.Commit();
}

void Outbox::SetCapacity(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  capacity_ = bytes;
}

void Outbox::Append(const Measurement& result) {
  const std::string line = ToJson(result).Dump();
  try {
    Use([&](Database& database) {
      Transaction transaction(database);
      database.Execute("INSERT INTO results (line) VALUES (?)", line);
      DropOldest();
      transaction.Commit();
      write_failure_.clear();
    });
  } catch (const StoreError& error) {
    const std::lock_guard lock(mutex_);
    write_failure_ = "nothing is measured until its outbox can be written: " + OneLine(error);
    throw;
  }
}

// The newest stays, however large it is.
void Outbox::DropOldest() {
  const auto too_full = [this] {
    return capacity_ &&
           std::cmp_greater(database_->Integer("SELECT bytes FROM state").value_or(0), *capacity_);
  };
  std::int64_t dropped = 0;
  while (
      too_full() &&
      database_->Execute("DELETE FROM results WHERE sequence = (SELECT min(sequence) FROM results) "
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
  return Use([&](Database& database) {
    PendingResults pending;
    std::size_t bytes = 0;
    for (Query row = database.Select("SELECT sequence, line FROM results ORDER BY sequence LIMIT ?",
                                     static_cast<std::int64_t>(most_results));
         row.Next();) {
      try {
        Measurement next = MeasurementFromJson(Json::Parse(row.Text(1), "outbox"), "outbox");
        bytes += ApproximateBytes(next);
        if (bytes > most_bytes && !pending.measurements.empty()) break;
        pending.measurements.push_back(std::move(next));
      } catch (const InputError&) {
        ++pending.unreadable;
      }
      pending.last = row.Integer(0);
    }
    peeked_ = pending.last;
    return pending;
  });
}

void Outbox::Confirm(std::int64_t last, std::int64_t dropped) {
  Use([&](Database& database) {
    if (last > peeked_) return;  // It is a number from a file that has been replaced.
    Transaction transaction(database);
    database.Execute("DELETE FROM results WHERE sequence <= ?", last);
    if (dropped > 0) database.Execute("UPDATE state SET dropped = dropped + ?", dropped);
    transaction.Commit();
    overflowing_ = false;
  });
}

OutboxState Outbox::State() {
  return Use([this](Database& database) {
    Query row = database.Select(
        "SELECT (SELECT max(sequence) FROM results) - (SELECT min(sequence) FROM results) + 1, "
        "dropped, damaged FROM state");
    if (!row.Next()) throw DamageError(file_, {"is damaged"});
    OutboxState state{row.Integer(0), row.Integer(1), write_failure_};
    if (const std::string damaged = row.Text(2);
        state.problem.empty() && access(damaged.c_str(), F_OK) == 0) {
      state.problem = fmt::format(
          "its outbox was damaged, and results may be lost; check the disk, and then remove {}",
          damaged);
    }
    return state;
  });
}

}  // namespace benchwatch
