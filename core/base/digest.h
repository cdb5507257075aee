#pragma once

#include <string>
#include <string_view>

namespace benchwatch {

// Both in hexadecimal.
std::string Sha256(std::string_view bytes);
std::string HmacSha256(std::string_view key, std::string_view bytes);

// On one line.
std::string ToBase64(std::string_view bytes);

}  // namespace benchwatch
