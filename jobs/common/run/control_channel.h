#pragma once

// The TCP connection over which workers on different machines arrange a test. It carries messages
// of any bytes, and none of the data that is measured. It is not encrypted: each side proves that
// it has the secret, without sending it.

#include <chrono>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/error.h"
#include "core/os/network.h"

namespace benchwatch::jobs {

using Deadline = std::chrono::steady_clock::time_point;

// What both sides of a connection must have in common.
struct ControlTerms {
  std::string protocol;  // Its name and version, such as "ranks 1".
  std::string secret;    // May be empty.
};

class ControlError : public Error {
 public:
  enum class Reason {
    kClosed,         // The other side has closed the connection.
    kRefused,        // Nothing listens there, or it is not ours, or it has another secret.
    kUnreachable,    // The name is unknown, there is no route, or the machine does not answer.
    kSilent,         // It took the connection, and then said nothing.
    kOtherProtocol,  // It has the secret, but another protocol or version.
  };

  ControlError(Reason why, Problem what) : Error(std::move(what)), reason_(why) {}

  [[nodiscard]] Reason reason() const { return reason_; }

 private:
  Reason reason_;
};

// For one thread at a time.
class ControlChannel {
 public:
  // Throws ControlError. With `retry`, it tries again until `deadline` while nothing listens there.
  static ControlChannel Connect(const Endpoint& endpoint, const ControlTerms& terms,
                                Deadline deadline, bool retry);

  // Never throws. If the message cannot be sent, the next Receive finds the connection closed.
  void Send(std::string_view message);

  // The next message, or nothing if none has come by `deadline`, which may have passed. Throws
  // ControlError once the connection is closed and all its messages have been taken.
  std::optional<std::string> Receive(Deadline deadline = {});

  // It becomes readable when more has come. Poll it only after Receive has returned nothing.
  [[nodiscard]] int descriptor() const { return socket_.get(); }

  // The IP address of this side.
  [[nodiscard]] std::string LocalAddress() const;

 private:
  friend class ControlListener;

  explicit ControlChannel(Descriptor connected);

  void Greet(const ControlTerms& terms, Deadline deadline);
  std::optional<std::string> TakeMessage();

  Descriptor socket_;
  std::string received_;
  bool trusted_ = false;  // Until the other side has proved itself, only short messages are read.
};

// Listens for as long as it lives.
class ControlListener {
 public:
  // Port 0 takes a free one. Throws Error if it cannot listen at `endpoint`.
  ControlListener(const Endpoint& endpoint, ControlTerms terms);

  [[nodiscard]] int port() const;

  // The next caller that has the secret, or nothing if none has come by `deadline`. Other callers
  // are dropped, and delay nobody. Throws ControlError for a caller that has the secret but another
  // protocol; it may be called again after that.
  std::optional<ControlChannel> Accept(Deadline deadline);

 private:
  struct Caller {
    ControlChannel channel;
    std::string challenge;
  };

  void TakeNewCaller();
  std::optional<ControlChannel> TakeProvenCaller();

  ControlTerms terms_;
  Descriptor socket_;
  std::deque<Caller> callers_;  // Those that have yet to answer their challenge, oldest first.
};

}  // namespace benchwatch::jobs
