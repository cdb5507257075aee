#pragma once

#include "daemon/store/move_request.h"

namespace benchwatch::daemon {

// PostgresModule::Move describes this.
void MoveStore(const MoveRequest& request);

}  // namespace benchwatch::daemon
