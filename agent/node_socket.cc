#include "agent/node_socket.h"

#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/io_context.hpp>
#include <asio/local/stream_protocol.hpp>
#include <asio/read.hpp>
#include <asio/read_until.hpp>
#include <asio/redirect_error.hpp>
#include <asio/use_awaitable.hpp>
#include <asio/write.hpp>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <list>
#include <tuple>

#include "core/base/error.h"
#include "core/os/unix_socket.h"
#include "core/rpc/node_protocol.h"

namespace benchwatch::agent {
namespace {

using Protocol = asio::local::stream_protocol;
using Connection = std::shared_ptr<Protocol::socket>;

constexpr std::size_t kLongestRequest = 4096;
// Beyond this, the oldest connection that has not sent its request is closed.
constexpr std::size_t kMostIncomplete = 32;

uid_t PeerUser(Protocol::socket& socket) {
  ucred peer{.uid = static_cast<uid_t>(-1)};
  socklen_t size = sizeof(peer);
  getsockopt(socket.native_handle(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer.uid;
}

}  // namespace

class NodeSocket::Server {
 public:
  Server(asio::io_context& context, std::string path, Handler handler)
      : path_(std::move(path)), handler_(std::move(handler)), acceptor_(context) {
    if (ProbeSocket(path_) == ECONNREFUSED) unlink(path_.c_str());
    try {
      acceptor_ = Protocol::acceptor(context, Protocol::endpoint(path_));
    } catch (const std::system_error& error) {
      throw Error(path_,
                  {"cannot listen here: " + error.code().message(), "name another with --socket"});
    }
    chmod(path_.c_str(), 0666);
    asio::co_spawn(acceptor_.get_executor(), Accept(), asio::detached);
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() { unlink(path_.c_str()); }

 private:
  Async<> Accept() {
    while (true) {
      const Connection connection = std::make_shared<Protocol::socket>(acceptor_.get_executor());
      std::error_code error;
      co_await acceptor_.async_accept(*connection,
                                      asio::redirect_error(asio::use_awaitable, error));
      if (error) {  // The process may be out of descriptors.
        co_await Sleep(std::chrono::milliseconds(100), std::stop_token());
        continue;
      }
      if (incomplete_.size() == kMostIncomplete) {
        std::ignore = incomplete_.front()->close(error);
        incomplete_.pop_front();
      }
      incomplete_.push_back(connection);
      asio::co_spawn(acceptor_.get_executor(), Serve(connection), asio::detached);
    }
  }

  Async<> Serve(Connection connection) {
    std::error_code error;
    auto token = asio::redirect_error(asio::use_awaitable, error);
    std::string request;
    const auto buffer = asio::dynamic_buffer(request, kLongestRequest);
    co_await asio::async_read_until(*connection, buffer, '\n', token);
    const bool same_version = request.starts_with(kNodeProtocolLine);
    if (same_version) co_await asio::async_read(*connection, buffer, token);
    incomplete_.remove(connection);

    std::string answer(kOtherVersionAnswer);
    if (same_version) {
      if (error != asio::error::eof) co_return;  // The request is too long, or was cut off.
      answer = co_await Answer(request, PeerUser(*connection));
    }
    co_await asio::async_write(*connection, asio::buffer(answer), token);
  }

  Async<std::string> Answer(const std::string& bytes, uid_t user) {
    try {
      const NodeRequest request = DecodeNodeRequest(bytes);
      const NodeState state = co_await handler_(request, user);
      co_return EncodeNodeAnswer(state);
    } catch (const Error& error) {
      co_return EncodeNodeError(OneLine(error));
    }
  }

  std::string path_;
  Handler handler_;
  Protocol::acceptor acceptor_;
  std::list<Connection> incomplete_;  // Oldest first.
};

NodeSocket::NodeSocket(EventLoop& loop, const std::string& path, Handler handler)
    : server_(std::make_unique<Server>(loop.context(), path, std::move(handler))) {}

NodeSocket::~NodeSocket() = default;

}  // namespace benchwatch::agent
