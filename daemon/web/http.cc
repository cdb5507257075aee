#include "daemon/web/http.h"

#include <fmt/core.h>
#include <httplib.h>
#include <sys/resource.h>

#include <utility>

#include "core/base/error.h"
#include "core/base/lookup.h"
#include "core/base/text.h"

namespace benchwatch::daemon {
namespace {

// Most of these threads only wait for a browser.
constexpr std::size_t kThreads = 24;
constexpr int kNiceness = 10;
constexpr std::int64_t kLargestForm = 8192;
constexpr std::size_t kLargestCompressed = 1U << 20U;

std::unique_ptr<httplib::Server> MakeServer(const std::string& certificate_file,
                                            const std::string& key_file) {
  if (certificate_file.empty()) return std::make_unique<httplib::Server>();
  auto server = std::make_unique<httplib::SSLServer>(certificate_file.c_str(), key_file.c_str());
  if (!server->is_valid()) {
    throw Error(certificate_file,
                {"the dashboard cannot use this certificate with the key " + key_file,
                 "both must be PEM files that the daemon may read, and belong together"});
  }
  SSL_CTX_set_min_proto_version(server->ssl_context(), TLS1_2_VERSION);
  return server;
}

// The library would read "label=rack=7", as people type it, as "label=7".
httplib::Params ParamsOf(const httplib::Request& request) {
  const std::size_t start = request.target.find('?');
  if (request.method == "POST" || start == std::string::npos) return request.params;
  std::string query;
  bool in_value = false;
  for (const char letter : request.target.substr(start + 1)) {
    query += in_value && letter == '=' ? "%3D" : std::string(1, letter);
    in_value = letter == '=' || (in_value && letter != '&');
  }
  httplib::Params params;
  httplib::detail::parse_query_text(query, params);
  return params;
}

void Answer(const HttpServer::Handler& handler, const httplib::Request& in,
            httplib::Response& out) {
  HttpRequest request{in.method == "POST", in.path.substr(in.path.starts_with('/') ? 1 : 0)};
  for (const auto& [name, value] : ParamsOf(in)) {
    if (!value.empty()) request.params[name] = value;
  }
  for (const auto& [name, value] : in.headers) request.headers[Lower(name)] = value;
  HttpResponse response = handler(request);

  // The library decides on compression and ranges from the request, which is not really const. It
  // would use Brotli at a setting that takes seconds, and it mishandles ranges.
  auto& mutable_in = const_cast<httplib::Request&>(in);
  mutable_in.ranges.clear();
  mutable_in.headers.erase("Accept-Encoding");
  if (request.Header("accept-encoding").find("gzip") != std::string::npos &&
      response.body.size() <= kLargestCompressed) {
    mutable_in.set_header("Accept-Encoding", "gzip");
  }
  out.status = response.status;
  out.body = std::move(response.body);
  out.set_header("Content-Type", response.type);
  for (const auto& [name, value] : response.headers) out.set_header(name, value);
}

bool IsSmallForm(const httplib::Request& request) {
  const auto length = ParseInteger(request.get_header_value("Content-Length"));
  return request.method == "POST" && length && *length >= 0 && *length <= kLargestForm &&
         !request.has_header("Transfer-Encoding") && !request.has_header("Content-Encoding");
}

}  // namespace

std::string HttpRequest::Param(const std::string& name) const { return TextOr(params, name); }
std::string HttpRequest::Header(const std::string& name) const { return TextOr(headers, name); }

std::string LinkWithChanges(const HttpRequest& request, TextMap changes) {
  changes.insert(request.params.begin(), request.params.end());
  return Link(request.path, changes);
}

HttpServer::HttpServer(const std::string& host, int port, const std::string& certificate_file,
                       const std::string& key_file, Handler handler)
    : server_(MakeServer(certificate_file, key_file)), handler_(std::move(handler)), port_(port) {
  httplib::Server& server = *server_;
  server.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  // An idle connection would hold a thread.
  server.set_keep_alive_max_count(1).set_keep_alive_timeout(2).set_tcp_nodelay(true);
  // This replaces the library's SO_REUSEPORT, which would let two daemons share the port.
  server.set_socket_options([this](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    socket_ = socket;
  });
  server.set_pre_routing_handler([this](const httplib::Request& in, httplib::Response& out) {
    if (IsSmallForm(in)) return httplib::Server::HandlerResponse::Unhandled;
    if (in.method == "GET" || in.method == "HEAD") {
      Answer(handler_, in, out);
    } else {
      out.status = in.method == "POST" ? 413 : 405;
      out.set_header("Allow", "GET, HEAD");
    }
    return httplib::Server::HandlerResponse::Handled;
  });
  server.Post("/[a-z-]{1,20}", [this](const httplib::Request& in, httplib::Response& out) {
    Answer(handler_, in, out);
  });

  errno = 0;
  if (port == 0) port_ = server.bind_to_any_port(host);
  if (port_ < 0 || (port != 0 && !server.bind_to_port(host, port))) {
    throw Error(fmt::format("{}:{}", host, port),
                {"the dashboard cannot listen here: " +
                     (socket_ < 0 ? "the host is not known" : SystemMessage(errno)),
                 "stop what uses the port, or choose another address with `http` under [listen]"});
  }
  listen(socket_, SOMAXCONN);  // The library lets only five connections wait.
  thread_ = std::jthread([&server] {
    // On Linux this holds for the calling thread, and for those that it starts.
    setpriority(PRIO_PROCESS, 0, std::max(kNiceness, getpriority(PRIO_PROCESS, 0)));
    server.listen_after_bind();
  });
  // The library ignores stop() until the server is running.
  while (!server.is_running()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

HttpServer::~HttpServer() { server_->stop(); }

}  // namespace benchwatch::daemon
