#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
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

  // Notes that an agent has used `token`, and so has it on its disk. It never waits for the store.
  void NoteUse(const Token& token);

  // The calls below wait for the store, and throw InputError or NameTaken.

  // Sets only the token and the secret of the grant. With `replace`, the new token is the successor
  // of that agent's token.
  Grant Create(const std::string& name, Role role, std::optional<Duration> lifetime,
               bool replace = false);
  // Stores the secret that an agent has chosen as its token. Repeating the call is harmless.
  void Enrol(const std::string& host, const std::string& secret);
  // Revokes every valid token with this name, or else with this id, and disconnects their agents.
  std::vector<Token> Revoke(const std::string& name);

  // A token is rotated in three steps, and at each moment the agent has one that is valid.

  // Marks each valid agent token that `is_chosen` as one to replace, and returns those.
  std::vector<Token> AskForRotation(const std::function<bool(const Token&)>& is_chosen);
  // Makes `secret` the only successor of the agent token `caller`. Returns false, and adds nothing,
  // unless that is marked.
  bool Replace(const Token& caller, const std::string& secret);
  // Revokes the tokens whose successors have been used. Their streams stay open.
  void RevokeReplaced();

 private:
  // The caller of these four holds change_mutex_.
  Token Add(const std::string& secret, Token token);
  Token AddSuccessor(const std::string& secret, const Token& old);
  std::vector<Token*> FindValid(const std::function<bool(const Token&)>& is_chosen);
  void MarkRevoked(const std::vector<Token*>& chosen);

  Writer& writer_;
  ConnectedAgents& agents_;
  const Clock& clock_;
  std::mutex change_mutex_;  // Held across a check and the write that relies on it.
  mutable std::mutex mutex_;
  std::map<std::string, Token> tokens_;
  std::set<std::int64_t> replaced_;  // The ids of tokens whose successors have been used.
};

}  // namespace benchwatch::daemon
