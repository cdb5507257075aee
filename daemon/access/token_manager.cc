#include "daemon/access/token_manager.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/base/collect.h"
#include "core/base/digest.h"
#include "core/base/text.h"
#include "core/config/secrets.h"

namespace benchwatch::daemon {
namespace {

constexpr std::size_t kShortestSecret = 32;

}  // namespace

bool Covers(Role held, Role needed) {
  if (needed == Role::kRead) return held == needed || Covers(held, Role::kSubmit);
  return held == needed || (needed == Role::kSubmit && held == Role::kAdmin);
}

TokenManager::TokenManager(Writer& writer, ConnectedAgents& agents, const Clock& clock)
    : writer_(writer), agents_(agents), clock_(clock) {
  writer.Commit([this](Store& store) { tokens_ = store.tokens().All(); });
}

std::optional<Token> TokenManager::Check(const std::string& secret) const {
  const std::string hash = Sha256(secret);
  const std::lock_guard lock(mutex_);
  const auto found = tokens_.find(hash);
  if (found == tokens_.end() || !found->second.IsValidAt(clock_.Now())) return std::nullopt;
  return found->second;
}

std::vector<Token> TokenManager::List() const {
  const std::lock_guard lock(mutex_);
  const auto all = std::views::values(tokens_);
  std::vector<Token> tokens(all.begin(), all.end());
  std::ranges::sort(tokens, {}, &Token::id);
  return tokens;
}

Grant TokenManager::Create(const std::string& name, Role role, std::optional<Duration> lifetime,
                           bool replace) {
  if (role < Role::kAgent || role > Role::kJoin) throw InputError({"there is no such role"});
  if (role == Role::kJoin && !lifetime) throw InputError({"a join token must expire"});
  if (role == Role::kAgent && lifetime) throw InputError({"an agent's token does not expire"});
  if (lifetime > std::chrono::years(100)) throw InputError({"that is over a century"});
  if (replace && role != Role::kAgent) throw InputError({"only an agent's token can be replaced"});
  Grant grant{.token = Token{.name = name, .role = role}, .secret = NewToken()};
  if (lifetime) grant.token.expires = clock_.Now() + *lifetime;
  if (replace) RevokeReplaced();
  const std::lock_guard lock(change_mutex_);
  if (!replace) {
    grant.token = Add(grant.secret, grant.token);
    return grant;
  }
  const std::vector<Token*> held = FindValid(
      [&name](const Token& token) { return token.role == Role::kAgent && token.name == name; });
  if (held.empty()) {
    throw InputError({fmt::format("no agent token has the name \"{}\"", name),
                      "see which there are with `benchwatch token list`"});
  }
  // If there are two, the newer is a successor that has not been used.
  grant.token = AddSuccessor(grant.secret, *held.front());
  return grant;
}

void TokenManager::Enrol(const std::string& host, const std::string& secret) {
  if (secret.size() < kShortestSecret) throw InputError({"that secret is too short"});
  const std::lock_guard lock(change_mutex_);
  if (const auto known = Check(secret);
      known && known->role == Role::kAgent && known->name == host) {
    return;
  }
  if (agents_.Has(host)) {
    throw NameTaken({fmt::format("an agent is connected as {} already", host),
                     "give this one its own name with host = \"...\" in its config"});
  }
  Add(secret, {.name = host, .role = Role::kAgent});
}

Token TokenManager::Add(const std::string& secret, Token token) {
  if (token.name.empty() || token.name.size() > kLongestName ||
      Printable(token.name) != token.name) {
    throw InputError(
        {fmt::format("a name must be printable, and from 1 to {} bytes", kLongestName)});
  }
  token.created = clock_.Now();
  const std::string hash = Sha256(secret);
  // The caller holds change_mutex_, so no other thread writes to the map.
  if (tokens_.contains(hash)) throw InputError({"that secret has been used before"});
  const auto holds_name = [&token](const Token& other) {
    return other.role == Role::kAgent && other.name == token.name && !other.revoked &&
           other.id != token.replaces;
  };
  if (token.role == Role::kAgent && std::ranges::any_of(std::views::values(tokens_), holds_name)) {
    throw NameTaken({fmt::format("{} is enrolled already", token.name),
                     "if this is that machine, reinstalled, run on the daemon: " +
                         ShellLine({"benchwatch", "token", "revoke", token.name})});
  }
  writer_.Commit([&](Store& store) { token.id = store.tokens().Add(hash, token); });
  const std::lock_guard lock(mutex_);
  return tokens_[hash] = token;
}

Token TokenManager::AddSuccessor(const std::string& secret, const Token& old) {
  MarkRevoked(FindValid([&old](const Token& token) { return token.replaces == old.id; }));
  return Add(secret, {.name = old.name, .role = Role::kAgent, .replaces = old.id});
}

// The result is in order of creation.
std::vector<Token*> TokenManager::FindValid(const std::function<bool(const Token&)>& is_chosen) {
  const TimePoint now = clock_.Now();
  std::vector<Token*> chosen;
  for (auto& [hash, token] : tokens_) {
    if (token.IsValidAt(now) && is_chosen(token)) chosen.push_back(&token);
  }
  std::ranges::sort(chosen, {}, &Token::id);
  return chosen;
}

void TokenManager::MarkRevoked(const std::vector<Token*>& chosen) {
  if (chosen.empty()) return;
  const TimePoint now = clock_.Now();
  writer_.Commit([&](Store& store) {
    for (const Token* token : chosen) store.tokens().Revoke(token->id, now);
  });
  const std::lock_guard lock(mutex_);
  for (Token* token : chosen) token->revoked = now;
}

std::vector<Token> TokenManager::Revoke(const std::string& name) {
  const std::lock_guard change_lock(change_mutex_);
  std::vector<Token*> chosen =
      FindValid([&name](const Token& token) { return token.name == name; });
  if (chosen.empty()) {
    chosen = FindValid([&name](const Token& token) { return std::to_string(token.id) == name; });
  }
  if (chosen.empty()) {
    throw InputError({fmt::format("no valid token has the name or id \"{}\"", name),
                      "see which there are with `benchwatch token list`"});
  }
  MarkRevoked(chosen);
  std::vector<Token> revoked;
  for (const Token* token : chosen) {
    if (token->role == Role::kAgent) agents_.Disconnect(token->name);
    revoked.push_back(*token);
  }
  return revoked;
}

std::vector<Token> TokenManager::AskForRotation(
    const std::function<bool(const Token&)>& is_chosen) {
  const std::lock_guard change_lock(change_mutex_);
  const std::vector<Token*> chosen = FindValid(
      [&is_chosen](const Token& token) { return token.role == Role::kAgent && is_chosen(token); });
  if (chosen.empty()) return {};
  const TimePoint now = clock_.Now();
  writer_.Commit([&](Store& store) {
    for (const Token* token : chosen) store.tokens().AskForRotation(token->id, now);
  });
  const std::lock_guard lock(mutex_);
  for (Token* token : chosen) token->rotation_asked = now;
  return Collect(chosen, [](const Token* token) { return *token; });
}

bool TokenManager::Replace(const Token& caller, const std::string& secret) {
  if (secret.size() < kShortestSecret) throw InputError({"that secret is too short"});
  NoteUse(caller);
  RevokeReplaced();
  const std::lock_guard change_lock(change_mutex_);
  // The caller's token may have been revoked since it was checked.
  const auto is_marked = [&caller](const Token& token) {
    return token.id == caller.id && token.rotation_asked.has_value();
  };
  if (FindValid(is_marked).empty()) return false;
  AddSuccessor(secret, caller);
  return true;
}

void TokenManager::NoteUse(const Token& token) {
  const std::lock_guard lock(mutex_);
  if (token.replaces != 0) replaced_.insert(token.replaces);
}

void TokenManager::RevokeReplaced() {
  const std::lock_guard change_lock(change_mutex_);
  std::unique_lock lock(mutex_);
  const std::set<std::int64_t> ids = replaced_;
  lock.unlock();
  if (ids.empty()) return;
  MarkRevoked(FindValid([&ids](const Token& token) { return ids.contains(token.id); }));
  lock.lock();
  std::erase_if(replaced_, [&ids](std::int64_t id) { return ids.contains(id); });
}

}  // namespace benchwatch::daemon
