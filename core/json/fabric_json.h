#pragma once

#include "core/json/json.h"
#include "core/model/fabric/fabric_view.h"

namespace benchwatch {

Json ToJson(const FabricView& view);

}  // namespace benchwatch
