#pragma once

#include "core/convert/convert.h"
#include "core/model/fabric/fabric_view.h"

namespace benchwatch {

BENCHWATCH_DECLARE_MAPPING(FabricQuery, GetFabricRequest);
BENCHWATCH_DECLARE_MAPPING(FabricView, Fabric);

}  // namespace benchwatch
