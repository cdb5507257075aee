#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/verdict.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// An order that an agent has yet to carry out.
struct OpenCheck {
  HostVerdict verdict;  // It has no devices yet.
  CheckOrder order;     // Its `remaining` is not kept up to date.
  TimePoint expires;
  std::optional<int> gpus;
};

// The verdicts of `benchwatch qualify`, and the orders that will give one.
class VerdictTable : public TableBase {
 public:
  using TableBase::TableBase;

  // So many of a host's verdicts are kept.
  static constexpr int kMostOfHost = 50;

  void AddOpen(const OpenCheck& check);
  // Stores a verdict that has ended, in place of its order, and drops the host's oldest.
  void Save(const HostVerdict& verdict, TimePoint now);
  void Forget(const std::string& host);

  [[nodiscard]] std::optional<HostVerdict> Find(const std::string& host,
                                                const std::string& id) const;
  // These two are in the order of the hosts' names.
  [[nodiscard]] std::vector<HostVerdict> WithId(const std::string& id) const;
  [[nodiscard]] std::vector<std::string> Hosts() const;
  // Those that have ended, newest first.
  [[nodiscard]] std::vector<HostVerdict> Latest(const std::string& host, int most) const;

  // Oldest first.
  [[nodiscard]] std::vector<OpenCheck> OpenOn(const std::string& host) const;
  [[nodiscard]] std::vector<OpenCheck> OpenWithId(const std::string& id) const;
  [[nodiscard]] std::vector<OpenCheck> Expired(TimePoint now, int most) const;
};

}  // namespace benchwatch::daemon
