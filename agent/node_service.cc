#include "agent/node_service.h"

#include <unistd.h>

#include "core/json/node_messages.h"
#include "core/model/measurement.h"
#include "core/os/service.h"

namespace benchwatch::agent {
namespace {

using namespace std::chrono_literals;

constexpr Duration kWaitForWorker = 3s;
constexpr Duration kLongestHold = std::chrono::days(366);

void Obey(const NodeRequest& request, uid_t user, Inbox& inbox) {
  if (request.kind == NodeRequest::Kind::kState) return;
  if (user != 0 && user != geteuid())
    throw Error({"only root may hold the agent back or release it"});
  if (request.name.empty() || request.name.size() > kLongestName)
    throw Error({"a hold needs a short name"});
  if (request.kind == NodeRequest::Kind::kRelease) return inbox.Release(request.name);
  inbox.Hold(request.name, std::clamp<Duration>(request.duration, 0s, kLongestHold));
  if (!inbox.WaitUntilIdle(kWaitForWorker))
    throw Error({"the hold stands, but a worker has not gone yet"});
}

}  // namespace

void ServeNode(LineServer& server, Inbox& inbox, const NodeState& identity,
               const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    NotifyAlive();  // Nothing on this thread waits for a GPU.
    const auto request = server.Next(10s, stop);
    if (!request) continue;
    try {
      Obey(DecodeNodeRequest(request->line), request->user, inbox);
      NodeState state = inbox.State();
      state.host = identity.host;
      state.job_user = identity.job_user;
      request->Answer(EncodeNodeState(state));
    } catch (const Error& error) {
      request->Answer(EncodeNodeError(OneLine(error)));
    }
  }
}

}  // namespace benchwatch::agent
