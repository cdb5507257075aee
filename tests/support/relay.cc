#include "tests/support/relay.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <vector>

#include "core/base/error.h"
#include "core/os/descriptor.h"

namespace benchwatch {
namespace {

// `use` is bind or connect.
Descriptor SocketAt(const std::string& path, int (*use)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  Descriptor opened(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  return use(opened.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0
             ? std::move(opened)
             : Descriptor();
}

// False once either end has gone.
bool Pass(const Descriptor& from, const Descriptor& to) {
  std::array<char, 4096> bytes{};
  const ssize_t size = recv(from.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
  if (size < 0) return errno == EAGAIN;
  return size > 0 && send(to.get(), bytes.data(), size, MSG_NOSIGNAL) == size;
}

}  // namespace

Relay::Relay(const std::string& own_socket, std::string far_socket)
    : far_socket_(std::move(far_socket)), listener_(SocketAt(own_socket, bind)) {
  if (listen(listener_.get(), SOMAXCONN) != 0) throw Error(own_socket, {"cannot listen"});
  thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
}

void Relay::Run(const std::stop_token& stop) {
  std::vector<std::pair<Descriptor, Descriptor>> links;
  while (!stop.stop_requested()) {
    if (cut_.exchange(false)) links.clear();
    const bool apart = apart_;
    std::vector<pollfd> watched{{listener_.get(), POLLIN}};
    for (const auto& [near, far] : links)
      watched.insert(watched.end(), {{near.get(), POLLIN}, {far.get(), POLLIN}});
    if (poll(watched.data(), apart ? 0 : watched.size(), 5) <= 0) continue;
    std::erase_if(links, [](const auto& link) {
      return !Pass(link.first, link.second) || !Pass(link.second, link.first);
    });
    if (watched.front().revents == 0) continue;
    Descriptor near(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (Descriptor far = SocketAt(far_socket_, connect))
      links.emplace_back(std::move(near), std::move(far));
  }
}

}  // namespace benchwatch
