#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <string>

namespace benchwatch::client {

// Reports the progress of long work on stderr: on one line of a terminal, and otherwise with a line
// every few seconds. Work that ends quickly shows nothing.
class Progress {
 public:
  void Show(const std::string& text) {
    const auto now = std::chrono::steady_clock::now();
    if (now - last_ < std::chrono::milliseconds(on_terminal_ ? 200 : 3000)) return;
    last_ = now;
    shown_ = true;
    // The cursor goes back to the start, so that an error overwrites the line.
    std::fprintf(stderr, on_terminal_ ? "\x1b[K%s\r" : "%s\n", text.c_str());
  }

  void Clear() const {
    if (shown_ && on_terminal_) std::fputs("\x1b[K", stderr);
  }

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  bool shown_ = false;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

}  // namespace benchwatch::client
