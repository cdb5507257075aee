#pragma once

#include <cstdint>

namespace benchwatch::jobs::latency {

// The smallest kernel: one thread writes one word.
struct WriteWord {
  static constexpr const char* kName = "LaunchWriteWord1";
  void RunOnCpu() const { *word = value; }

  std::uint32_t* word;
  std::uint32_t value;
};

}  // namespace benchwatch::jobs::latency
