#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/model/hardware/hardware_event.h"

namespace benchwatch::agent {

// Text that is the same for events that differ only in their time, their count and their wording.
std::string KindOf(const HardwareEvent& event);

// Keeps a storm of lines from becoming a storm of events. The first event of a kind is due at once.
// Its repeats are counted in one later event, which has the id and the text of the first of them
// and the time of the last. The wait for that event doubles, from a second to a minute.
class RepeatLimiter {
 public:
  // Lines of any further kind count as lost until the storm of some kind has ended.
  static constexpr std::size_t kMostKinds = 512;

  void Add(HardwareEvent event, TimePoint now);

  // Removes the events that are due.
  std::vector<HardwareEvent> TakeDue(TimePoint now);

  // Makes every event due, and the next of each kind a first one.
  void Flush();

  // The repeats that are not due yet.
  [[nodiscard]] std::vector<HardwareEvent> Waiting() const;
  [[nodiscard]] bool has_waiting() const;

 private:
  struct Storm {
    std::optional<HardwareEvent> repeats;
    TimePoint last_sent;
    Duration wait{};
  };

  std::map<std::string, Storm> storms_;  // By KindOf.
  std::vector<HardwareEvent> due_;
};

}  // namespace benchwatch::agent
