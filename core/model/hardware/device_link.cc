#include "core/model/hardware/device_link.h"

#include <algorithm>

#include "core/base/text.h"

namespace benchwatch {

DeviceLink DeviceLink::Parse(std::string_view device) { return {Split(device, ">")}; }

std::string DeviceLink::ToString() const { return Join(ends, ">"); }

bool DeviceLink::Touches(const std::string& device) const {
  return std::ranges::count(ends, device) > 0;
}

}  // namespace benchwatch
