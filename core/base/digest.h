#pragma once

// Digests of bytes, and bytes written as text.

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace benchwatch {

// The digests are in hexadecimal.
std::string Sha256(std::string_view bytes);
// `read` appends the next piece to an empty string, or returns false at the end.
std::string Sha256OfPieces(const std::function<bool(std::string&)>& read);
std::string HmacSha256(std::string_view key, std::string_view bytes);

// The result is one line.
std::string ToBase64(std::string_view bytes);

std::string ToHex(std::string_view bytes);
// Returns nothing unless `hex` is pairs of lower-case digits, so that ToHex gives it back.
std::optional<std::string> FromHex(std::string_view hex);

}  // namespace benchwatch
