#pragma once

#include "core/model/fabric/fabric_view.h"
#include "core/rpc/address.h"

namespace benchwatch {

// Throws Error, also if the daemon is too old to know the call.
FabricView GetFabric(const Address& daemon, const FabricQuery& query);

}  // namespace benchwatch
