#pragma once

#include <stop_token>
#include <string>

#include "agent/inbox.h"
#include "core/os/unix_socket.h"

namespace benchwatch::agent {

// Answers this machine's scripts and people until `stop`. Anybody may ask for the state; only root
// and the agent's own user may hold it back. `identity` has the host and the job user.
void ServeNode(LineServer& server, Inbox& inbox, const NodeState& identity,
               const std::stop_token& stop);

}  // namespace benchwatch::agent
