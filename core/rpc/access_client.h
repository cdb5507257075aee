#pragma once

// Calls to a daemon's AccessService. Each throws Error, as one line that names the address, if it
// is refused or gets no answer.

#include <optional>
#include <string>
#include <vector>

#include "core/model/selection/selector.h"
#include "core/model/token.h"
#include "core/rpc/address.h"

namespace benchwatch {

// `invitation` has a join token.
void Enrol(const Address& invitation, const std::string& host, const std::string& secret);

// Offers `secret` as the successor of the agent's token in `own`. Returns whether it now is one.
bool ReplaceToken(const Address& own, const std::string& secret);

Grant CreateToken(const Address& daemon, const std::string& name, Role role,
                  std::optional<Duration> lifetime, bool replace = false);
std::vector<Token> ListTokens(const Address& daemon);
std::vector<Token> RevokeToken(const Address& daemon, const std::string& name);
TokenRotation RotateTokens(const Address& daemon, const Selector& selector);

}  // namespace benchwatch
