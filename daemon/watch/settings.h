#pragma once

#include <string>
#include <vector>

#include "core/analysis/detector.h"
#include "core/base/time.h"

namespace benchwatch {

// A channel that hears of incidents.
struct Route {
  std::string channel;
  Duration group_wait{};  // How long an alert waits for more findings with the same cause.
};

struct WatchSettings {
  DetectorSettings detector;
  std::string main_branch = "main";
  std::vector<Route> routes;
};

}  // namespace benchwatch
