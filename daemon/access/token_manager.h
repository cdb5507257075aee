#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/base/clock.h"
#include "daemon/queries/connected_agents.h"
#include "daemon/store/writer.h"

namespace benchwatch::daemon {

// Another agent already has the name that an agent asked for.
class NameTaken : public Error {
 public:
  using Error::Error;
};

// Whether the holder of a `held` token may make the calls of the `needed` role.
bool Covers(Role held, Role needed);

// Issues, checks and revokes tokens. Thread-safe.
class TokenManager {
 public:
  TokenManager(Writer& writer, ConnectedAgents& agents, const Clock& clock);

  // Returns the valid token that has this secret, if any. It never waits for the store.
  [[nodiscard]] std::optional<Token> Check(const std::string& secret) const;

  // In order of creation.
  [[nodiscard]] std::vector<Token> List() const;

  // The calls below wait for the store, and throw InputError or NameTaken.

  // Sets only the token and the secret of the grant.
  Grant Create(const std::string& name, Role role, std::optional<Duration> lifetime);
  // Stores the secret that an agent has chosen as its token. Repeating the call is harmless.
  void Enrol(const std::string& host, const std::string& secret);
  // Revokes every valid token with this name, or else with this id, and disconnects their agents.
  std::vector<Token> Revoke(const std::string& name);

 private:
  Token Add(const std::string& secret, Token token);

  Writer& writer_;
  ConnectedAgents& agents_;
  const Clock& clock_;
  std::mutex change_mutex_;  // Held across a check and the write that relies on it.
  mutable std::mutex mutex_;
  std::map<std::string, Token> tokens_;
};

}  // namespace benchwatch::daemon
