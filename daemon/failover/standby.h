#pragma once

#include <memory>
#include <string>

#include "core/base/synchronized.h"
#include "daemon/config.h"
#include "daemon/rpc/refusing_server.h"
#include "daemon/web/standby_site.h"

namespace benchwatch::daemon {

// The listeners of a daemon that does not lead, which say why. The port for gRPC stays closed, so
// that callers and load balancers move on to the leader.
class Standby {
 public:
  Standby(const StateFolder& folder, const Clock& clock, const Log& log)
      : folder_(folder), clock_(clock), log_(log) {}

  // Starts the listeners, or starts them again. `authority` is the shared one, or empty if it is
  // not known yet. Throws Error.
  void Listen(const DaemonConfig& config, const std::string& authority);
  void Stop();
  [[nodiscard]] bool is_listening() const { return socket_ != nullptr; }

  // Logs the state if it has changed.
  void SetState(const StandbyState& state);

 private:
  void StartWebServer(const DaemonConfig& config, const std::string& authority);

  const StateFolder& folder_;
  const Clock& clock_;
  const Log& log_;
  Synchronized<StandbyState> state_{StandbyState()};
  std::unique_ptr<HttpServer> web_;
  std::unique_ptr<RefusingServer> socket_;
};

}  // namespace benchwatch::daemon
