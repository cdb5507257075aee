#include "core/sql/postgres/text_escapes.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

namespace benchwatch::postgres {
namespace {

constexpr utf8proc_int32_t kFirstEscape = 0x10FF00;
constexpr std::string_view kStartOfEscapes = "\xF4\x8F";

// Returns the length of the first character, or a negative number if it is not valid.
utf8proc_ssize_t ReadCharacter(std::string_view text, utf8proc_int32_t& character) {
  return utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                          &character);
}

}  // namespace

std::string_view EscapeText(std::string_view text, std::string& buffer) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte > 0 && byte < 0x80; }))
    return text;
  buffer.clear();
  while (!text.empty()) {
    utf8proc_int32_t character = 0;
    utf8proc_ssize_t length = ReadCharacter(text, character);
    if (length > 0 && character > 0 && character < kFirstEscape) {
      buffer += text.substr(0, length);
    } else {
      std::array<utf8proc_uint8_t, 4> escape{};
      utf8proc_encode_char(kFirstEscape + static_cast<unsigned char>(text[0]), escape.data());
      buffer.append(escape.begin(), escape.end());
      length = 1;
    }
    text.remove_prefix(length);
  }
  return buffer;
}

std::string_view UnescapeText(std::string_view text, std::string& buffer) {
  if (text.find(kStartOfEscapes) == std::string_view::npos) return text;
  buffer.clear();
  while (!text.empty()) {
    utf8proc_int32_t character = 0;
    const utf8proc_ssize_t length = ReadCharacter(text, character);
    const bool is_escape = length > 0 && character >= kFirstEscape;
    buffer += is_escape ? static_cast<char>(character - kFirstEscape) : text[0];
    text.remove_prefix(is_escape ? length : 1);
  }
  return buffer;
}

}  // namespace benchwatch::postgres
