#pragma once

#include <optional>
#include <string>

#include "core/rpc/address.h"

namespace benchwatch::agent {

// The settings that decide where the agent reports, and with what token. A machine that joins gets
// a token of its own, which is kept in `state_file`; the join file is not needed after that.
struct Enrolment {
  std::optional<Address> chosen;  // By flag, config or environment. It wins over a join file's.
  std::string join_file;          // It need not exist.
  std::string state_file;
  std::string host;
};

// Returns the daemon's address with this machine's token, and joins first if need be. With
// `token_refused`, a new join file replaces the saved token. It waits for the disk and the network,
// throws Error if joining fails, and may be abandoned at any point.
Address FindDaemon(const Enrolment& enrolment, bool token_refused);

}  // namespace benchwatch::agent
