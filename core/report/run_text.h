#pragma once

// What `benchwatch run` prints for people.

#include <string>
#include <vector>

#include "core/job/step.h"

namespace benchwatch {

// TransferBench's four output switches.
struct RunStyle {
  bool show_iterations = false;
  bool show_borders = false;
  bool csv = false;
  bool hide_settings = false;
};

// The results of `steps`, in their order: as matrices where they have cells, and otherwise, or
// where there is more to say, as a table. Results that never came are left out.
std::string RenderRun(const std::vector<Device>& devices, const std::vector<Step>& steps,
                      const std::vector<Measurement>& results, const RunStyle& style);

// What the steps would do.
std::string RenderDryRun(const std::vector<Step>& steps);

}  // namespace benchwatch
