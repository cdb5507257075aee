#include "core/job/step.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/wording/series_names.h"

namespace benchwatch {

const Device* FindGpu(const std::vector<Device>& devices, int index) {
  const auto found = std::ranges::find_if(devices, [index](const Device& device) {
    return device.is_gpu() && device.usable() && device.index == index;
  });
  return found == devices.end() ? nullptr : &*found;
}

void CheckFits(double bytes, const Device& device, const std::string& place) {
  const auto total = static_cast<double>(device.memory_bytes);
  if (total == 0 || bytes <= total) return;
  throw InputError(place,
                   {fmt::format("this needs {:.1f} GiB of memory on {}, which has {:.1f} GiB",
                                bytes / 0x1p30, ShortDevice(device.id), total / 0x1p30),
                    "make the job smaller"});
}

}  // namespace benchwatch
