#pragma once

#include <chrono>
#include <string>

namespace benchwatch::client {

// Says on stderr how long work is going: on one line of a terminal, and otherwise with a line every
// few seconds. Work that ends quickly shows nothing.
class Progress {
 public:
  Progress();

  void Show(const std::string& text);
  // Makes way for other output.
  void Clear() const;

 private:
  bool on_terminal_;
  bool shown_ = false;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

}  // namespace benchwatch::client
