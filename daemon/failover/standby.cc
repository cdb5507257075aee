#include "daemon/failover/standby.h"

#include <fmt/core.h>

#include "daemon/listeners.h"
#include "daemon/web/access.h"

namespace benchwatch::daemon {

void Standby::Listen(const DaemonConfig& config, const std::string& authority) {
  Stop();
  if (config.http) StartWebServer(config, authority);
  socket_ = std::make_unique<RefusingServer>(SocketOf(config, folder_).socket_path,
                                             [this] { return state_.Get().Describe(); });
}

void Standby::Stop() {
  socket_.reset();
  web_.reset();
}

void Standby::SetState(const StandbyState& state) {
  if (is_listening() && state.Describe() == state_.Get().Describe()) return;
  state_.Set(state);
  state.problem.empty() ? log_.Info(state.Describe()) : log_.Warn(state.Describe());
}

void Standby::StartWebServer(const DaemonConfig& config, const std::string& authority) {
  const Endpoint& endpoint = *config.http;
  const bool exposed = !endpoint.IsLoopback();
  const TimePoint now = clock_.Now();
  // Until the first leader has stored an authority, probes get a certificate from a passing one.
  const Tls tls = exposed ? *TlsFor(endpoint, config, folder_,
                                    authority.empty() ? NewAuthorityPem(now) : authority, now)
                          : Tls();
  const auto answer = [this, exposed, host = PublicHost(config)](const HttpRequest& request) {
    if (!exposed && !NamesThisHost(request, host)) return RefuseUnknownHost(request);
    return AnswerAsStandby(request, state_.Get());
  };
  web_ = std::make_unique<HttpServer>(endpoint.host, endpoint.port, tls.certificate_file,
                                      tls.key_file, answer);
  log_.Info(fmt::format("/healthz and /livez are at {}://{}/", exposed ? "https" : "http",
                        Endpoint{endpoint.host, web_->port()}.ToString()));
}

}  // namespace benchwatch::daemon
