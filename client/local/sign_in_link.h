#pragma once

#include <string>

#include "client/local/local_monitor.h"

namespace benchwatch::client {

// Makes a link that signs this user in to the monitor's dashboard as an admin, and ends any earlier
// one. The link is kept in a file in `folder` that only the user can read. Returns a line for the
// user, which has the link itself only if the output is a terminal and so cannot be a shared log.
std::string OfferSignIn(const LocalMonitor& monitor, const std::string& folder);

}  // namespace benchwatch::client
