#pragma once

#include <cstdint>
#include <string>

namespace benchwatch {

// These draw from the system's generator, and are thread-safe.
std::uint64_t RandomBits();
double RandomFraction();  // In [0, 1).
std::string RandomId();   // 32 hexadecimal digits.

}  // namespace benchwatch
