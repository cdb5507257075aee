#pragma once

#include <optional>
#include <string>

#include "core/rpc/daemon_client.h"
#include "core/sql/sqlite.h"

namespace benchwatch::client {

// Works out, before anything is sent, which files the daemon would refuse for the sake of their
// series: a unit or direction that does not fit, or more series than a host may have. The daemon
// cannot tell this by itself, because it sees one batch at a time. Files are taken in turn, and
// one that is refused has no effect on those after it. Calls throw StoreError.
class SeriesAdmission {
 public:
  explicit SeriesAdmission(std::string main_branch);

  // Records what the daemon has stored of this series. Call it before the first file.
  void AddExisting(const SeriesKey& key, const SeriesLookup& stored);

  // Keeps what the previous file has added, unless that was refused, and begins the next file.
  void NextFile();

  // Returns why the daemon would refuse `measurement`, if it would. Its whole file is then refused.
  std::optional<Problem> Admit(const Measurement& measurement);

  // Gives `measurement` the direction of its series, where its unit would suggest the other. Any
  // of a new series' runs can then be the first to reach the daemon.
  void StateDirection(Measurement& measurement) const;

 private:
  [[nodiscard]] std::string KeyOf(SeriesKey key) const;
  std::optional<Problem> AddSeries(const std::string& key, const std::string& host);
  std::optional<Problem> MatchUnit(const std::string& key, const Measurement& measurement);

  std::string main_branch_;
  SqliteDatabase database_;
  std::optional<Transaction> file_;
};

}  // namespace benchwatch::client
