#pragma once

#include <string>

#include "core/model/fabric/fabric_view.h"

namespace benchwatch {

// The matrices and the NICs, for a terminal of this many columns.
std::string RenderFabric(const FabricView& view, int columns);

}  // namespace benchwatch
