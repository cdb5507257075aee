#pragma once

#include <optional>
#include <string>

#include "core/base/lookup.h"
#include "core/model/hardware/hardware_event.h"
#include "core/model/series.h"

namespace benchwatch {

// An event that readings or results show.
struct DerivedEvent {
  HardwareEvent event;
  // For a count that has risen, when it last had its old value. The kernel log or another series
  // may have reported the same errors since. For a reset, the last moment at which it had not come.
  std::optional<TimePoint> after;
};

}  // namespace benchwatch
