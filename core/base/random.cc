#include "core/base/random.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include "core/base/error.h"

namespace benchwatch {

std::uint64_t RandomBits() {
  std::uint64_t bits = 0;
  if (getentropy(&bits, sizeof(bits)) != 0) {
    throw Error({.cause = "the system gives no random numbers: " + SystemMessage(errno)});
  }
  return bits;
}

double RandomFraction() { return static_cast<double>(RandomBits() >> 11U) * 0x1p-53; }

std::string RandomId() { return fmt::format("{:016x}{:016x}", RandomBits(), RandomBits()); }

}  // namespace benchwatch
