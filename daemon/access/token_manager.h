#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/base/clock.h"
#include "daemon/store/writer.h"
#include "daemon/watch/connected_agents.h"

namespace benchwatch::daemon {

// The name that an agent has asked for is another's.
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

  // Nothing unless `secret` is that of a valid token. It never waits for the store.
  [[nodiscard]] std::optional<Token> Check(const std::string& secret) const;

  // In order of creation.
  [[nodiscard]] std::vector<Token> List() const;

  // The rest wait for the store, and throw InputError or NameTaken.

  // Only the grant's token and secret are set.
  Grant Create(const std::string& name, Role role, std::optional<Duration> lifetime);
  // Repeating it is harmless.
  void Enrol(const std::string& host, const std::string& secret);
  // Every valid token of that name, or else the one with that id. Their agents are cut off.
  std::vector<Token> Revoke(const std::string& name);

 private:
  Token Add(const std::string& secret, Token token);

  Writer& writer_;
  ConnectedAgents& agents_;
  const Clock& clock_;
  std::mutex changing_;  // Held across a check and the write that relies on it.
  mutable std::mutex mutex_;
  std::map<std::string, Token> tokens_;
};

}  // namespace benchwatch::daemon
