#include "daemon/watch/roster.h"

namespace benchwatch {

bool Roster::Join(const AgentIdentity& identity) {
  const std::lock_guard lock(mutex_);
  Presence& presence = hosts_.try_emplace(identity.host, Presence{identity.agent_id}).first->second;
  if (presence.agent_id != identity.agent_id) return false;
  ++presence.streams;
  return true;
}

void Roster::Leave(const std::string& host) {
  const std::lock_guard lock(mutex_);
  if (--hosts_.at(host).streams == 0) hosts_.erase(host);
}

bool Roster::Has(const std::string& host) const {
  const std::lock_guard lock(mutex_);
  return hosts_.contains(host);
}

}  // namespace benchwatch
