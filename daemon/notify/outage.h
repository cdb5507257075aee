#pragma once

#include <optional>
#include <string>

#include "core/base/time.h"
#include "core/model/wording/notice_wording.h"

namespace benchwatch::daemon {

// A time in which a daemon cannot use its database server. It is no incident, since nothing can be
// stored then.
struct Outage {
  std::string id;
  std::string database;  // Where it is, without secrets.
  std::string daemon;    // Its host.
  std::string cause;
  TimePoint since;
  std::optional<TimePoint> ended;

  // The id of its first or its last message, which is the same at each try.
  [[nodiscard]] std::string MessageId() const { return ended ? id + "-end" : id; }
};

NoticeText TextOf(const Outage& outage);

}  // namespace benchwatch::daemon
