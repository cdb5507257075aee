#pragma once

#include <atomic>
#include <string>
#include <thread>

#include "core/os/descriptor.h"
#include "core/os/files.h"

namespace benchwatch {

// Stands between clients and a Unix socket, as a network that can fail. Thread-safe.
class Relay {
 public:
  Relay(const std::string& own_socket, std::string far_socket);

  // Ends the connections that there are, and with them whatever is on its way.
  void Cut() { cut_ = true; }

  // While it is so, nothing gets through and nobody is told.
  void Partition(bool apart) { apart_ = apart; }

 private:
  void Run(const std::stop_token& stop);

  std::string far_socket_;
  Descriptor listener_;
  std::atomic<bool> cut_ = false;
  std::atomic<bool> apart_ = false;
  std::jthread thread_;
};

}  // namespace benchwatch
