#pragma once

#include <vector>

#include "core/model/host.h"

namespace benchwatch::worker {

// What Launcher::ProbeNics answers. It opens each NIC, and sends nothing.
std::vector<Device> ProbeNics();

}  // namespace benchwatch::worker
