#include "daemon/queries/connected_agents.h"

#include <ranges>
#include <utility>

namespace benchwatch::daemon {

bool ConnectedAgents::Join(const AgentIdentity& identity, Stream& stream) {
  const std::lock_guard lock(mutex_);
  Connection& connection =
      hosts_.try_emplace(identity.host, Connection{identity.Fingerprint()}).first->second;
  if (connection.fingerprint != identity.Fingerprint()) {
    constexpr std::size_t kMostDuplicates = 1000;
    if (connection.duplicates.size() < kMostDuplicates)
      connection.duplicates.insert(identity.Fingerprint());
    return false;
  }
  for (Stream* old : connection.streams) old->Disconnect();
  connection.streams.push_back(&stream);
  return true;
}

void ConnectedAgents::Leave(const std::string& host, const Stream& stream) {
  const std::lock_guard lock(mutex_);
  std::vector<Stream*>& streams = hosts_.at(host).streams;
  std::erase(streams, &stream);
  if (streams.empty()) hosts_.erase(host);
}

std::set<std::string> ConnectedAgents::TakeDuplicates(const std::string& host) {
  const std::lock_guard lock(mutex_);
  const auto found = hosts_.find(host);
  return found == hosts_.end() ? std::set<std::string>()
                               : std::exchange(found->second.duplicates, {});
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
  for (Stream* stream : found->second.streams) stream->Send(orders);
}

void ConnectedAgents::Disconnect(const std::string& host) {
  const std::lock_guard lock(mutex_);
  const auto found = hosts_.find(host);
  if (found == hosts_.end()) return;
  for (Stream* stream : found->second.streams) stream->Disconnect();
}

}  // namespace benchwatch::daemon
