#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/host.h"
#include "core/sql/sqlite.h"

namespace benchwatch::daemon {

// What people have asked of a host.
struct HostRequests {
  TimePoint paused_until;
  std::string pause_reason;
  std::optional<TimePoint> triggered;
  std::string triggered_jobs;
};

// The last word from each agent, and the GPUs that it is expected to have.
class HostTable {
 public:
  explicit HostTable(Database& database) : database_(database) {}

  // A retired host that is heard from is in service again.
  void Heard(const AgentIdentity& identity, const AgentReport& report, TimePoint now);
  // Rivals are further agents that have claimed the name, by their fingerprints.
  [[nodiscard]] bool IsRival(const std::string& name, const std::string& fingerprint) const;
  void AddRival(const std::string& name, const std::string& fingerprint);
  // Also forgets its GPUs and its rivals.
  void Retire(const std::string& name);

  // Those in service, by name; all of them if `name` is empty. Whether they are online is not known
  // here.
  [[nodiscard]] std::vector<Host> List(const std::string& name) const;
  // The same, but no more than `most`: first those with warnings, or not heard from `since`.
  [[nodiscard]] std::vector<Host> ListSome(int most, TimePoint since) const;
  [[nodiscard]] std::int64_t Count() const;
  // The names of those in service that were last heard before `time`, and when that was.
  [[nodiscard]] std::vector<std::pair<std::string, TimePoint>> QuietSince(TimePoint time) const;

  [[nodiscard]] HostRequests WishesFor(const std::string& name) const;
  void SaveWishes(const std::string& name, const HostRequests& wishes);

  // With only their id, index, model and PCI address.
  [[nodiscard]] std::vector<Device> Gpus(const std::string& host) const;
  // A card with a unique id then counts as replaced on any other host that expected it.
  void ExpectGpu(const std::string& host, const Device& gpu);
  void ForgetGpu(const std::string& host, const std::string& id);

  // Cards that have left the host. Each is listed until ForgetReplacedGpus, or until it is back.
  void AddReplacedGpu(const std::string& host, const std::string& id);
  [[nodiscard]] std::vector<std::string> ReplacedGpus(const std::string& host) const;
  void ForgetReplacedGpus(const std::string& host);

 private:
  Database& database_;
};

}  // namespace benchwatch::daemon
