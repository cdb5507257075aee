#include "core/base/random.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include "core/base/error.h"

namespace benchwatch {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";

}  // namespace

std::uint64_t RandomBits() {
  std::uint64_t bits = 0;
  if (getentropy(&bits, sizeof(bits)) != 0) {
    throw Error({.cause = "the system gives no random numbers: " + SystemMessage(errno)});
  }
  return bits;
}

double RandomFraction() { return static_cast<double>(RandomBits() >> 11U) * 0x1p-53; }

std::string RandomId() { return fmt::format("{:016x}{:016x}", RandomBits(), RandomBits()); }

std::string ToHex(std::string_view bytes) {
  std::string hex;
  for (const char byte : bytes) {
    hex += kHexDigits[static_cast<unsigned char>(byte) / 16];
    hex += kHexDigits[static_cast<unsigned char>(byte) % 16];
  }
  return hex;
}

std::optional<std::string> FromHex(std::string_view hex) {
  if (hex.size() % 2 != 0 || hex.find_first_not_of(kHexDigits) != std::string_view::npos) {
    return std::nullopt;
  }
  std::string bytes;
  for (std::size_t i = 0; i < hex.size(); i += 2) {
    bytes += static_cast<char>(kHexDigits.find(hex[i]) * 16 + kHexDigits.find(hex[i + 1]));
  }
  return bytes;
}

}  // namespace benchwatch
