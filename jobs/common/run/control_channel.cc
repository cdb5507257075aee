#include "jobs/common/run/control_channel.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <memory>
#include <thread>
#include <vector>

#include "core/base/digest.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/os/unix_socket.h"

// Each message follows its length, in four bytes. The first three, each a few lines of text, must
// never change, so that any two releases can tell each other their protocols:
//
//   listener: "benchwatch", its challenge
//   caller:   its proof, its protocol, its challenge
//   listener: its proof, its protocol

namespace benchwatch::jobs {
namespace {

constexpr std::string_view kControlGreeting = "benchwatch";
constexpr std::size_t kLongestGreeting = 1024;
constexpr std::size_t kLongestControlMessage = 256U << 20U;
constexpr std::size_t kMostUnprovenCallers = 256;
constexpr std::chrono::seconds kControlSendTimeout(10);
constexpr std::chrono::milliseconds kConnectPause(50);

using AddressList = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

bool HasPassed(Deadline deadline) { return std::chrono::steady_clock::now() >= deadline; }

// Returns whether one of `watched` is ready.
bool PollUntil(std::vector<pollfd> watched, Deadline deadline) {
  while (true) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    const auto millis = static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, 60'000));
    if (poll(watched.data(), watched.size(), millis) > 0) return true;
    if (HasPassed(deadline)) return false;
  }
}

AddressList LookUpEndpoint(const Endpoint& endpoint) {
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const int code =
      getaddrinfo(endpoint.host.c_str(), std::to_string(endpoint.port).c_str(), &wanted, &first);
  if (code == 0) return {first, freeaddrinfo};
  throw ControlError(ControlError::Reason::kUnreachable,
                     {fmt::format("cannot look up {}: {}", endpoint.host, gai_strerror(code)),
                      "check the name, or give an IP address"});
}

// Returns 0, or the errno that says why `connection` is not connected.
int ConnectBy(const Endpoint& endpoint, Deadline deadline, Descriptor& connection) {
  const AddressList addresses = LookUpEndpoint(endpoint);
  int failure = 0;
  for (const addrinfo* entry = addresses.get(); entry != nullptr; entry = entry->ai_next) {
    connection = Descriptor(socket(entry->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const auto left = std::chrono::ceil<Duration>(deadline - std::chrono::steady_clock::now());
    SetTimeout(connection, std::max<Duration>(left, kConnectPause));
    if (connect(connection.get(), entry->ai_addr, entry->ai_addrlen) == 0) return 0;
    if (failure != ECONNREFUSED) failure = errno;
  }
  return failure;
}

// The address or the port of our side of a socket.
std::pair<std::string, int> OwnSideOf(const Descriptor& socket) {
  sockaddr_storage address{};
  socklen_t size = sizeof(address);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  getsockname(socket.get(), generic, &size);
  getnameinfo(generic, size, host.data(), host.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  return {host.data(), static_cast<int>(ParseInteger(port.data()).value_or(0))};
}

// The role keeps one side's proof from being handed back to it.
std::string ProofOf(const ControlTerms& terms, std::string_view role, std::string_view challenge) {
  return HmacSha256("control " + terms.secret, fmt::format("{} {}", role, challenge));
}

void CheckProtocol(const ControlTerms& terms, const std::string& theirs) {
  if (theirs == terms.protocol) return;
  throw ControlError(
      ControlError::Reason::kOtherProtocol,
      {fmt::format(
           "the other end runs another version or job: it speaks \"{}\", and this end \"{}\"",
           Printable(theirs), terms.protocol),
       "run the same job, from the same release of benchwatch, at both ends"});
}

}  // namespace

ControlChannel::ControlChannel(Descriptor connected) : socket_(std::move(connected)) {
  const int on = 1;
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
  SetTimeout(socket_, kControlSendTimeout);
}

ControlChannel ControlChannel::Connect(const Endpoint& endpoint, const ControlTerms& terms,
                                       Deadline deadline, bool retry) {
  Descriptor connection;
  int failure = ConnectBy(endpoint, deadline, connection);
  while (failure == ECONNREFUSED && retry && !HasPassed(deadline - kConnectPause)) {
    std::this_thread::sleep_for(kConnectPause);
    failure = ConnectBy(endpoint, deadline, connection);
  }
  if (failure == ECONNREFUSED) {
    throw ControlError(ControlError::Reason::kRefused,
                       {"nothing is listening at " + endpoint.ToString(), "start the other end"});
  }
  if (failure != 0) {
    throw ControlError(ControlError::Reason::kUnreachable,
                       {fmt::format("cannot reach {}: {}", endpoint.ToString(),
                                    failure == EINPROGRESS ? "no answer" : SystemMessage(failure)),
                        "check the link, the route and any firewall"});
  }
  ControlChannel channel(std::move(connection));
  try {
    channel.Greet(terms, deadline);
  } catch (const ControlError& error) {
    if (error.reason() != ControlError::Reason::kClosed) throw;
    throw ControlError(
        ControlError::Reason::kRefused,
        {fmt::format("what listens at {} is not this test's other end: it is another "
                     "program, has another secret, or has just left",
                     endpoint.ToString()),
         "check the address and the port"});
  }
  return channel;
}

void ControlChannel::Greet(const ControlTerms& terms, Deadline deadline) {
  const auto next_lines = [&] {
    const std::optional<std::string> message = Receive(deadline);
    if (message) return Split(*message, "\n");
    throw ControlError(ControlError::Reason::kSilent,
                       {"the other end took the connection, but does not answer",
                        "check the port, and whether its program hangs"});
  };
  const std::vector<std::string> greeting = next_lines();
  if (greeting.size() < 2 || greeting[0] != kControlGreeting)
    throw ControlError(ControlError::Reason::kClosed, {"it is not ours"});
  const std::string challenge = RandomId();
  Send(Join({ProofOf(terms, "caller", greeting[1]), terms.protocol, challenge}, "\n"));
  const std::vector<std::string> answer = next_lines();
  if (answer.size() < 2 || answer[0] != ProofOf(terms, "listener", challenge))
    throw ControlError(ControlError::Reason::kClosed, {"it has another secret"});
  CheckProtocol(terms, answer[1]);
  trusted_ = true;
}

void ControlChannel::Send(std::string_view message) {
  const std::uint32_t length = htonl(static_cast<std::uint32_t>(message.size()));
  std::string frame(reinterpret_cast<const char*>(&length), sizeof(length));
  frame += message;
  for (std::string_view rest = frame; !rest.empty();) {
    const ssize_t sent = send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno == EINTR) continue;
    if (sent < 0) {
      shutdown(socket_.get(), SHUT_RDWR);
      return;
    }
    rest.remove_prefix(sent);
  }
}

std::optional<std::string> ControlChannel::Receive(Deadline deadline) {
  std::optional<std::string> message = TakeMessage();
  while (!message && PollUntil({{socket_.get(), POLLIN, 0}}, deadline)) {
    if (ReadSome(socket_, received_) <= 0)
      throw ControlError(ControlError::Reason::kClosed, {"it closed the connection"});
    message = TakeMessage();
  }
  return message;
}

std::optional<std::string> ControlChannel::TakeMessage() {
  std::uint32_t length = 0;
  if (received_.size() < sizeof(length)) return std::nullopt;
  std::memcpy(&length, received_.data(), sizeof(length));
  length = ntohl(length);
  if (length > (trusted_ ? kLongestControlMessage : kLongestGreeting))
    throw ControlError(ControlError::Reason::kClosed, {"it sent something that is no message"});
  if (received_.size() - sizeof(length) < length) return std::nullopt;
  std::string message = received_.substr(sizeof(length), length);
  received_.erase(0, sizeof(length) + length);
  return message;
}

std::string ControlChannel::LocalAddress() const {
  constexpr std::string_view kMappedIpv4 = "::ffff:";
  const std::string address = OwnSideOf(socket_).first;
  return address.starts_with(kMappedIpv4) ? address.substr(kMappedIpv4.size()) : address;
}

ControlListener::ControlListener(const Endpoint& endpoint, ControlTerms terms)
    : terms_(std::move(terms)) {
  const AddressList addresses = LookUpEndpoint(endpoint);
  int failure = 0;
  for (const addrinfo* entry = addresses.get(); entry != nullptr; entry = entry->ai_next) {
    socket_ = Descriptor(socket(entry->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    const int on = 1;
    const int off = 0;
    setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    setsockopt(socket_.get(), IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof(off));
    if (socket_ && bind(socket_.get(), entry->ai_addr, entry->ai_addrlen) == 0 &&
        listen(socket_.get(), SOMAXCONN) == 0) {
      return;
    }
    failure = socket_ ? errno : EAFNOSUPPORT;
  }
  throw Error({fmt::format("cannot listen at {}: {}", endpoint.ToString(), SystemMessage(failure)),
               "give an address of this machine, and a free port"});
}

int ControlListener::port() const { return OwnSideOf(socket_).second; }

std::optional<ControlChannel> ControlListener::Accept(Deadline deadline) {
  do {
    std::vector<pollfd> watched{{socket_.get(), POLLIN, 0}};
    for (const Caller& caller : callers_)
      watched.push_back({caller.channel.descriptor(), POLLIN, 0});
    if (!PollUntil(std::move(watched), deadline)) break;
    if (auto channel = TakeProvenCaller()) return channel;
    TakeNewCaller();
  } while (!HasPassed(deadline));
  return std::nullopt;
}

void ControlListener::TakeNewCaller() {
  Descriptor connection(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!connection) return;
  if (callers_.size() == kMostUnprovenCallers) callers_.pop_front();
  callers_.push_back({ControlChannel(std::move(connection)), RandomId()});
  callers_.back().channel.Send(fmt::format("{}\n{}", kControlGreeting, callers_.back().challenge));
}

std::optional<ControlChannel> ControlListener::TakeProvenCaller() {
  for (auto next = callers_.begin(); next != callers_.end();) {
    std::optional<std::string> message;
    try {
      message = next->channel.Receive();
    } catch (const ControlError&) {
      message = "";
    }
    if (!message) {
      ++next;
      continue;
    }
    Caller caller = std::move(*next);
    next = callers_.erase(next);
    const std::vector<std::string> lines = Split(*message, "\n");
    if (lines.size() < 3 || lines[0] != ProofOf(terms_, "caller", caller.challenge)) continue;
    caller.channel.Send(Join({ProofOf(terms_, "listener", lines[2]), terms_.protocol}, "\n"));
    CheckProtocol(terms_, lines[1]);
    caller.channel.trusted_ = true;
    return std::move(caller.channel);
  }
  return std::nullopt;
}

}  // namespace benchwatch::jobs
