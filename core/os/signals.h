#pragma once

#include <stop_token>
#include <thread>

namespace benchwatch {

// Turns SIGINT, SIGTERM and SIGHUP into a request to stop, and SIGPIPE into a failed write. Create
// it before any other thread, so that they all inherit its signal mask.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::thread listener_;
};

}  // namespace benchwatch
