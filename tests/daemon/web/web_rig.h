#pragma once

#include <sstream>

#include "daemon/web/web_server.h"
#include "tests/daemon/rig.h"
#include "tests/daemon/web/web_client.h"

namespace benchwatch::daemon {

// A daemon's parts, with its dashboard served on loopback.
class WebRig : public DaemonRig {
 protected:
  WebRig() {
    settings_.confirm = false;
    Restart();
    Serve({});
  }

  // Every token that begins with "admin" is an admin's, and is its own name.
  WebContext Context() {
    return {*readers_,
            *queries_,
            clock_,
            log_,
            [this](const std::string& token) {
              return (token == "s3cret; \"x\"" || token.starts_with("admin")) && !revoked_;
            },
            [] { return std::size_t{7}; },
            [this] { return store_state_; },
            [this](const std::string& token) {
              return token.starts_with("admin") && !revoked_ ? token : "";
            },
            [this](Action action) {
              Write([&](Store& store, Effects& effects) {
                action = processor_->Act(store, action, effects);
              });
              return action;
            }};
  }

  void Serve(WebSettings settings) {
    settings.host = "127.0.0.1";
    server_.emplace(settings, Context());
  }

  Reply Get(const std::string& target, const Call& call = {}) {
    return Fetch(server_->port(), target, call);
  }

  std::ostringstream log_text_;
  Log log_{log_text_};
  std::atomic<bool> revoked_ = false;
  StoreState store_state_;  // Change it only between requests.
  std::optional<WebServer> server_;
};

}  // namespace benchwatch::daemon
