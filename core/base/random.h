#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace benchwatch {

// These draw from the system's generator, and are thread-safe.
std::uint64_t RandomBits();
double RandomFraction();  // In [0, 1).
std::string RandomId();   // 32 hexadecimal digits.

std::string ToHex(std::string_view bytes);

// Nothing unless `hex` is pairs of lower-case digits, so that ToHex gives it back.
std::optional<std::string> FromHex(std::string_view hex);

}  // namespace benchwatch
