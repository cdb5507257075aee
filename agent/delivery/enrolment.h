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

  // Whether the token is not the agent's to keep, or none is needed.
  [[nodiscard]] bool HasFixedAddress() const {
    return chosen && (!chosen->IsTcp() || !chosen->token.empty());
  }
};

// The calls below wait for the disk and the network, throw Error if they fail, and may be abandoned
// at any point.

// Returns the daemon's address with this machine's token, and joins first if need be. `refusals` is
// how often in a row the daemon has refused the token. After one, this tries the token from before
// the last rotation, which a restored backup may know, and then a new join file.
Address FindDaemon(const Enrolment& enrolment, int refusals);

// Exchanges the token of `own`, which FindDaemon gave, for a new one if the daemon wants that.
// Returns the token to use from now on. The saved token is valid at every moment.
std::string RotateToken(const Enrolment& enrolment, Address own);

}  // namespace benchwatch::agent
