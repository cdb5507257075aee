#include "daemon/store/checkpoint_table.h"

#include <bit>

#include "core/json/json.h"
#include "daemon/store/facts.h"
#include "daemon/store/hasher.h"

namespace benchwatch::daemon {
namespace {

std::int64_t ChecksumOf(SeriesId series, const std::string& state, const std::string& facts) {
  Hasher hasher;
  hasher.Add(series, state, facts);
  return static_cast<std::int64_t>(hasher.value());
}

std::string EncodeFacts(const Checkpoint& checkpoint) {
  if (checkpoint.findings.empty() && checkpoint.changes.empty()) return "";
  const auto encode_case = [](const IncidentFinding& entry) {
    return Json::Object(
        {{"kind", static_cast<int>(entry.kind)}, {"finding", EncodeFinding(entry.finding)}});
  };
  return Json::Object({{"findings", Json::Array(checkpoint.findings, encode_case)},
                       {"changes", Json::Array(checkpoint.changes, EncodeChange)}})
      .Dump();
}

// `row` has the columns state, facts and checksum.
std::optional<Checkpoint> Read(const Series& series, const DetectorSettings& settings,
                               Query&& row) {
  if (!row.Next()) return std::nullopt;
  const std::string state = row.Text(0);
  const std::string facts = row.Text(1);
  if (row.Integer(2) != ChecksumOf(series.id, state, facts)) return std::nullopt;
  const std::optional<SeriesState> watch = SeriesState::Restore(state, series.better, settings);
  if (!watch) return std::nullopt;

  Checkpoint checkpoint{*watch};
  if (facts.empty()) return checkpoint;
  const Json json = Json::ParseOwn(facts);
  for (const Json& item : json["findings"].Items()) {
    checkpoint.findings.push_back({.kind = static_cast<IncidentKind>(item["kind"].AsInteger()),
                                   .finding = DecodeFinding(item["finding"].AsText())});
    checkpoint.findings.back().finding.series = series;
  }
  for (const std::string& change : json["changes"].AsTexts()) {
    checkpoint.changes.push_back(DecodeChange(change));
  }
  return checkpoint;
}

// Runs a statement that touches no other table, so that any damage it meets is this table's.
template <typename Statement>
auto Guarded(Statement statement) {
  try {
    return statement();
  } catch (const DamageError& error) {
    throw CheckpointDamage(error);
  }
}

}  // namespace

std::optional<Checkpoint> CheckpointTable::Latest(const Series& series,
                                                  const DetectorSettings& settings) const {
  return Guarded([&] {
    return Read(series, settings,
                database_.Select(
                    "SELECT state, facts, checksum FROM checkpoints WHERE series = ? AND slot = 0",
                    series.id));
  });
}

std::optional<Checkpoint> CheckpointTable::LastBefore(const Series& series,
                                                      const DetectorSettings& settings,
                                                      RunPlace place) const {
  return Guarded([&] {
    return Read(series, settings,
                database_.Select("SELECT state, facts, checksum FROM checkpoints WHERE series = ? "
                                 "AND (time, sequence) < (?, ?) "
                                 "ORDER BY time DESC, sequence DESC LIMIT 1",
                                 series.id, place.time, place.sequence));
  });
}

void CheckpointTable::SaveLatest(SeriesId series, const Checkpoint& checkpoint) {
  Save(series, 0, checkpoint);
}

void CheckpointTable::SaveEarlier(SeriesId series, const Checkpoint& checkpoint) {
  // Slot 1 takes every second checkpoint, slot 2 every fourth, and so on.
  const auto number = static_cast<std::uint64_t>(checkpoint.state.points() / kPointsBetweenEarlier);
  Save(series, 1 + std::countr_zero(number), checkpoint);
}

void CheckpointTable::Save(SeriesId series, int slot, const Checkpoint& checkpoint) {
  const RunPlace place = *checkpoint.state.position();
  const std::string state = checkpoint.state.Checkpoint();
  const std::string facts = EncodeFacts(checkpoint);
  Guarded([&] {
    database_.Execute(
        "INSERT INTO checkpoints VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE "
        "SET time = ?3, sequence = ?4, state = ?5, facts = ?6, checksum = ?7",
        series, slot, place.time, place.sequence, Blob{state}, facts,
        ChecksumOf(series, state, facts));
  });
}

void CheckpointTable::RemoveFrom(SeriesId series, RunPlace place) {
  Guarded([&] {
    database_.Execute("DELETE FROM checkpoints WHERE series = ? AND (time, sequence) >= (?, ?)",
                      series, place.time, place.sequence);
  });
}

}  // namespace benchwatch::daemon
