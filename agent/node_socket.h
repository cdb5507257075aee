#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <string>

#include "core/model/node.h"
#include "core/os/event_loop.h"

namespace benchwatch::agent {

// The agent's local socket, for `benchwatch hold`, `health` and `doctor`. Anybody who can reach its
// folder may connect. A slow request delays no other.
class NodeSocket {
 public:
  // Gets a request and the user who has sent it. An Error that it throws becomes the answer.
  using Handler = std::function<Async<NodeState>(const NodeRequest&, uid_t)>;

  // Replaces a dead socket at `path`, and throws Error if it cannot listen there. The loop must not
  // run after this object has ended.
  NodeSocket(EventLoop& loop, const std::string& path, Handler handler);
  ~NodeSocket();

 private:
  class Server;

  std::unique_ptr<Server> server_;
};

}  // namespace benchwatch::agent
