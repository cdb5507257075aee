#include "daemon/store/postgres/sample_partitions.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"

namespace benchwatch::daemon {
namespace {

// A run's samples are looked for in every partition, so there must be few.
constexpr int kPartitionsInRetention = 12;
// Under a size cap, a partition holds at most a fifth of the samples, unless it is this short.
constexpr std::int64_t kShortestCappedSeconds = 600;
// Results wait while a partition is rewritten, so a larger one is dropped whole.
constexpr std::int64_t kMostBytesRewritten = 256U << 20U;

std::int64_t WholeSeconds(Duration time) { return time / std::chrono::seconds(1); }

std::int64_t UsualSeconds(Duration keep_samples) {
  return std::max<std::int64_t>(1, WholeSeconds(keep_samples) / kPartitionsInRetention);
}

}  // namespace

std::string SamplePartitions::Span::TableName() const {
  return fmt::format("samples_{}_{}", begin, end);
}

std::vector<SamplePartitions::Span> SamplePartitions::List() const {
  std::vector<Span> spans;
  for (Query row = connection_.Select(
           "SELECT CAST(relname AS text) AS name FROM pg_inherits JOIN pg_class ON oid = inhrelid "
           "WHERE inhparent = CAST('samples' AS regclass)");
       row.Next();) {
    const std::vector<std::string> parts = Split(row.Bytes("name"), "_");
    const auto begin = parts.size() == 3 ? ParseInteger(parts[1]) : std::nullopt;
    const auto end = parts.size() == 3 ? ParseInteger(parts[2]) : std::nullopt;
    if (begin && end) spans.push_back({*begin, *end});
  }
  std::ranges::sort(spans, {}, &Span::begin);
  return spans;
}

std::int64_t SamplePartitions::Cover(std::int64_t uptime, const Retention& retention) {
  const std::vector<Span> spans = List();
  std::int64_t seconds = UsualSeconds(retention.keep_samples);
  if (retention.most_bytes) {
    const std::int64_t kept = spans.empty() ? 0 : uptime - spans.front().begin;
    seconds = std::min(seconds, std::max(kept / 4, kShortestCappedSeconds));
  }
  Span added{uptime, uptime + seconds};
  for (const Span& span : spans) {
    if (span.begin <= uptime && uptime < span.end) return span.end;
    if (span.begin > uptime) added.end = std::min(added.end, span.begin);
  }
  // Unlike CREATE TABLE ... PARTITION OF, these two wait for no reader.
  connection_.RunScript(
      fmt::format("CREATE TABLE {0} (LIKE samples); "
                  "ALTER TABLE samples ATTACH PARTITION {0} FOR VALUES FROM ({1}) TO ({2})",
                  added.TableName(), added.begin, added.end));
  return added.end;
}

SampleTrimming SamplePartitions::Trim(int most, std::optional<Duration> age) {
  const std::vector<Span> spans = List();
  if (spans.empty()) return SampleTrimming::kNoneDue;
  const std::int64_t uptime =
      connection_.Integer("SELECT value FROM counters WHERE name = 'uptime'").value_or(0);
  const Span& oldest = spans.front();
  const bool is_in_use = oldest.end > uptime;
  if (!age) return MakeRoom(oldest.TableName(), is_in_use);
  const std::int64_t latest = uptime - WholeSeconds(*age);
  if (!is_in_use && oldest.end - 1 <= latest) {
    return RunUnlessInUse("DROP TABLE " + oldest.TableName());
  }
  // A partition that was made for a longer retention would keep its samples for too long.
  if (oldest.end - oldest.begin <= UsualSeconds(*age) || oldest.begin > latest) {
    return SampleTrimming::kNoneDue;
  }
  const std::int64_t removed = connection_.CountChanged(
      fmt::format("DELETE FROM {0} WHERE sequence <= (SELECT max(sequence) FROM (SELECT sequence, "
                  "received FROM {0} ORDER BY sequence LIMIT ?) AS oldest WHERE received <= ?)",
                  oldest.TableName()),
      most, latest);
  return removed > 0 ? SampleTrimming::kRemovedSome : SampleTrimming::kNoneDue;
}

SampleTrimming SamplePartitions::MakeRoom(const std::string& oldest, bool is_in_use) {
  const auto ask = [&](std::string_view sql) {
    return connection_.Integer(sql, oldest).value_or(0);
  };
  const std::int64_t bytes = ask("SELECT pg_total_relation_size(?)");
  const std::int64_t other_bytes =
      ask("SELECT CAST(sum(pg_total_relation_size(inhrelid)) AS bigint) FROM pg_inherits "
          "WHERE inhparent = CAST('samples' AS regclass) AND inhrelid != CAST(? AS regclass)");
  const bool has_rows = connection_.Integer("SELECT 1 FROM " + oldest + " LIMIT 1").has_value();
  if (has_rows && bytes > other_bytes && bytes <= kMostBytesRewritten) return Shrink(oldest);
  if (!is_in_use) return RunUnlessInUse("DROP TABLE " + oldest);
  if (ask("SELECT pg_relation_size(?)") == 0) return SampleTrimming::kNoneDue;
  return RunUnlessInUse("TRUNCATE " + oldest);
}

// One step deletes the oldest quarter, and the next rewrites the table to free that space. Rows
// that have been deleted can be left out only once no transaction may still see them.
SampleTrimming SamplePartitions::Shrink(const std::string& partition) {
  const auto starts_with_live_row = [&] {
    return connection_.Integer("SELECT ctid = '(0,1)' FROM " + partition +
                               " ORDER BY sequence LIMIT 1") == 1;
  };
  if (starts_with_live_row()) {
    connection_.Execute(
        fmt::format("DELETE FROM {0} WHERE sequence <= "
                    "(SELECT min(sequence) + (max(sequence) - min(sequence)) / 4 FROM {0})",
                    partition));
    return SampleTrimming::kRemovedSome;
  }
  const std::string index = connection_.Text(
      "SELECT CAST(CAST(indexrelid AS regclass) AS text) FROM pg_index "
      "WHERE indrelid = CAST(? AS regclass)",
      partition);
  RunUnlessInUse(fmt::format("CLUSTER {} USING {}", partition, index));
  return starts_with_live_row() ? SampleTrimming::kRemovedSome : SampleTrimming::kPostponed;
}

// pg_dump reads for hours, and every result would wait behind a command that waited for it.
SampleTrimming SamplePartitions::RunUnlessInUse(const std::string& command) {
  connection_.CloseCursors();
  connection_.RunScript("SAVEPOINT trimming; SET LOCAL lock_timeout = '100ms'");
  try {
    connection_.RunScript("LOCK TABLE samples IN ACCESS EXCLUSIVE MODE");
  } catch (const StoreError&) {
    connection_.RunScript("ROLLBACK TO trimming; RELEASE trimming");
    return SampleTrimming::kPostponed;
  }
  connection_.RunScript(command + "; SET LOCAL lock_timeout = 0; RELEASE trimming");
  return SampleTrimming::kRemovedSome;
}

}  // namespace benchwatch::daemon
