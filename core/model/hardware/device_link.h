#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace benchwatch {

// The devices that a result was measured on, in the direction of the data: one device, the two ends
// of a link, or the stops of a longer path. A series' key spells it "GPU-a>GPU-b".
struct DeviceLink {
  std::vector<std::string> ends;

  // An empty text has no ends.
  static DeviceLink Parse(std::string_view device);

  [[nodiscard]] std::string ToString() const;
  [[nodiscard]] bool has_several_ends() const { return ends.size() > 1; }
  // The first end, or "" if there is none.
  [[nodiscard]] std::string from() const { return ends.empty() ? "" : ends.front(); }
  [[nodiscard]] bool Touches(const std::string& device) const;
};

}  // namespace benchwatch
