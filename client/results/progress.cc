#include "client/results/progress.h"

#include <unistd.h>

#include <cstdio>

namespace benchwatch::client {

Progress::Progress() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

void Progress::Clear() const {
  if (shown_ && on_terminal_) std::fputs("\x1b[K", stderr);
}

void Progress::Show(const std::string& text) {
  const auto now = std::chrono::steady_clock::now();
  if (now - last_ < std::chrono::milliseconds(on_terminal_ ? 200 : 3000)) return;
  last_ = now;
  shown_ = true;
  // The cursor goes back to the start, so that an error overwrites the line.
  std::fprintf(stderr, on_terminal_ ? "\x1b[K%s\r" : "%s\n", text.c_str());
}

}  // namespace benchwatch::client
