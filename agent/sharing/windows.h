#pragma once

#include <optional>
#include <string>

#include "core/base/time.h"

namespace benchwatch::agent {

// When in the week measuring is allowed, by the machine's local time.
class TimeWindow {
 public:
  // "22:00-06:00", "Sat,Sun" or "Mon-Fri 20:00-07:30". One that passes midnight belongs to the day
  // on which it begins.
  static std::optional<TimeWindow> Parse(const std::string& text);

  [[nodiscard]] bool Contains(TimePoint time) const;
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
  unsigned days_ = 0x7F;  // Sunday is the lowest bit.
  Duration start_{};
  Duration end_ = std::chrono::days(1);
};

}  // namespace benchwatch::agent
