#include "core/os/unix_socket.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "core/base/error.h"

namespace benchwatch {
namespace {

constexpr std::size_t kLongestRequest = 4096;
constexpr std::size_t kMostUnfinished = 32;

// Calls `connect` or `bind`, and returns 0 or the errno.
int Attach(decltype(&connect) attach, const Descriptor& socket, const std::string& path) {
  if (path.size() > kLongestSocketPath) return ENAMETOOLONG;
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, path.size());
  return attach(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0
             ? 0
             : errno;
}

Descriptor NewSocket(int flags) {
  return Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0));
}

// False at the end of the stream, or on a failure.
bool ReadMore(const Descriptor& connection, std::string& text) {
  std::array<char, kLongestRequest> buffer{};
  const ssize_t count = read(connection.get(), buffer.data(), buffer.size());
  if (count > 0) text.append(buffer.data(), count);
  return count > 0;
}

}  // namespace

int ProbeSocket(const std::string& path) {
  const int error = Attach(connect, NewSocket(SOCK_NONBLOCK), path);
  return error == EAGAIN ? 0 : error;  // Its backlog is full.
}

void SetPatience(const Descriptor& socket, Duration patience) {
  const timeval time{patience.count() / 1'000'000, patience.count() % 1'000'000};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    setsockopt(socket.get(), SOL_SOCKET, option, &time, sizeof(time));
  }
}

std::string AskSocket(const std::string& path, const std::string& line, Duration patience) {
  LineServer::Request request{NewSocket(0)};
  SetPatience(request.connection, patience);
  if (const int error = Attach(connect, request.connection, path); error != 0) {
    throw Error({SystemMessage(error)});
  }
  request.Answer(line);
  std::string answer;
  while (!answer.ends_with('\n')) {
    if (!ReadMore(request.connection, answer)) throw Error({"it gave no answer"});
  }
  answer.pop_back();
  return answer;
}

void LineServer::Request::Answer(const std::string& text) const {
  const std::string whole = text + "\n";
  send(connection.get(), whole.data(), whole.size(), MSG_NOSIGNAL);
}

LineServer::LineServer(std::string path)
    : path_(std::move(path)), listener_(NewSocket(SOCK_NONBLOCK)) {
  const int state = ProbeSocket(path_);
  if (state == ECONNREFUSED) unlink(path_.c_str());
  const int error = state == 0 ? EADDRINUSE : Attach(bind, listener_, path_);
  if (error != 0 || chmod(path_.c_str(), 0666) != 0 || listen(listener_.get(), SOMAXCONN) != 0) {
    throw Error(path_, {"cannot listen here: " + SystemMessage(error != 0 ? error : errno),
                        "name another with --socket"});
  }
}

LineServer::~LineServer() { unlink(path_.c_str()); }

std::optional<LineServer::Request> LineServer::Next(Duration timeout, const std::stop_token& stop) {
  const Descriptor stopped(eventfd(0, EFD_CLOEXEC));
  const std::stop_callback on_stop(stop, [&stopped] { eventfd_write(stopped.get(), 1); });
  std::vector<pollfd> sources;
  sources.reserve(unfinished_.size() + 2);
  for (const Request& request : unfinished_) sources.push_back({request.connection.get(), POLLIN});
  sources.insert(sources.end(), {{stopped.get(), POLLIN}, {listener_.get(), POLLIN}});
  poll(sources.data(), sources.size(), static_cast<int>(timeout / std::chrono::milliseconds(1)));

  for (auto request = unfinished_.begin(); request != unfinished_.end(); ++request) {
    if (sources[request - unfinished_.begin()].revents == 0) continue;
    const bool open = ReadMore(request->connection, request->line);
    const std::size_t end = request->line.find('\n');
    if (open && end == std::string::npos && request->line.size() < kLongestRequest) continue;
    Request taken = std::move(*request);
    unfinished_.erase(request);
    if (end == std::string::npos) return std::nullopt;
    taken.line.resize(end);
    return taken;
  }
  Descriptor connection(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  ucred peer{};
  socklen_t size = sizeof(peer);
  if (connection && getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0) {
    if (unfinished_.size() == kMostUnfinished) unfinished_.erase(unfinished_.begin());
    unfinished_.push_back({std::move(connection), peer.uid});
  }
  return std::nullopt;
}

}  // namespace benchwatch
