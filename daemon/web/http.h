#pragma once

// HTTP as plain values, so that only one file pays for compiling the library.

#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "core/base/url.h"
#include "core/model/series.h"

namespace httplib {
class Server;
}

namespace benchwatch::daemon {

struct HttpRequest {
  bool is_post = false;
  std::string path;  // Decoded, and without the first slash.
  TextMap params;    // From the query, and from a posted form. None is empty.
  TextMap headers;   // By their names in lower case.

  // Each is empty if it is absent.
  [[nodiscard]] std::string Param(const std::string& name) const;
  [[nodiscard]] std::string Header(const std::string& name) const;
};

struct HttpResponse {
  int status = 200;
  std::string type = "text/plain; charset=utf-8";
  std::string body;
  TextMap headers;
};

// The URL of `request`, with `changes` to its params.
std::string LinkWithChanges(const HttpRequest& request, TextMap changes);

// Answers GET, HEAD and the POST of a small form, on threads of low priority.
class HttpServer {
 public:
  // It must not throw.
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  // It uses TLS if there is a `certificate_file`. Throws Error if it cannot listen.
  HttpServer(const std::string& host, int port, const std::string& certificate_file,
             const std::string& key_file, Handler handler);
  ~HttpServer();

  [[nodiscard]] int port() const { return port_; }

 private:
  std::unique_ptr<httplib::Server> server_;
  Handler handler_;
  int socket_ = -1;
  int port_;
  std::jthread thread_;
};

}  // namespace benchwatch::daemon
