#include "daemon/watch/connected_agents.h"

#include <ranges>
#include <utility>

namespace benchwatch::daemon {

bool ConnectedAgents::Join(const AgentIdentity& identity, Line& line) {
  const std::lock_guard lock(mutex_);
  Presence& presence =
      hosts_.try_emplace(identity.host, Presence{identity.Fingerprint()}).first->second;
  if (presence.fingerprint != identity.Fingerprint()) {
    constexpr std::size_t kMostRivals = 1000;
    if (presence.rivals.size() < kMostRivals) presence.rivals.insert(identity.Fingerprint());
    return false;
  }
  for (Line* old : presence.lines) old->Cut();
  presence.lines.push_back(&line);
  return true;
}

void ConnectedAgents::Leave(const std::string& host, const Line& line) {
  const std::lock_guard lock(mutex_);
  std::vector<Line*>& lines = hosts_.at(host).lines;
  std::erase(lines, &line);
  if (lines.empty()) hosts_.erase(host);
}

std::set<std::string> ConnectedAgents::TakeRivals(const std::string& host) {
  const std::lock_guard lock(mutex_);
  const auto found = hosts_.find(host);
  return found == hosts_.end() ? std::set<std::string>() : std::exchange(found->second.rivals, {});
}

bool ConnectedAgents::Has(const std::string& host) const {
  const std::lock_guard lock(mutex_);
  return hosts_.contains(host);
}

std::vector<std::string> ConnectedAgents::Hosts() const {
  const std::lock_guard lock(mutex_);
  const auto names = std::views::keys(hosts_);
  return {names.begin(), names.end()};
}

void ConnectedAgents::Send(const std::string& host, const Orders& orders) {
  const std::lock_guard lock(mutex_);
  const auto found = hosts_.find(host);
  if (found == hosts_.end()) return;
  for (Line* line : found->second.lines) line->Send(orders);
}

void ConnectedAgents::Cut(const std::string& host) {
  const std::lock_guard lock(mutex_);
  const auto found = hosts_.find(host);
  if (found == hosts_.end()) return;
  for (Line* line : found->second.lines) line->Cut();
}

}  // namespace benchwatch::daemon
