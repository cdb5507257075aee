#pragma once

#include <chrono>
#include <string>

namespace benchwatch {

// Says on stderr how long work is going: on one line of a terminal, and otherwise with a line every
// few seconds. Work that ends quickly shows nothing.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void Show(const std::string& text);

 private:
  bool on_terminal_;
  bool shown_ = false;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

}  // namespace benchwatch
