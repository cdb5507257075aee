#include "core/report/markdown_text.h"

#include <cctype>

#include "core/base/text.h"

namespace benchwatch {

std::string Abridged(std::string_view text, std::size_t most) {
  std::string whole = Printable(text);
  if (whole.size() <= most) return whole;
  const std::size_t end_starts = Utf8Prefix(whole, whole.size() - most / 3).size();
  return Shortened(whole, most - most / 3) + whole.substr(end_starts);
}

std::string MarkdownText(std::string_view text) {
  constexpr std::size_t kTextBytes = 500;
  const std::string plain = " " + Abridged(text, kTextBytes) + " ";
  const auto is_word = [&plain](std::size_t at) {
    return std::isalnum(static_cast<unsigned char>(plain[at])) != 0;
  };
  std::string escaped;
  for (std::size_t at = 1; at + 1 < plain.size(); ++at) {
    const char c = plain[at];
    const bool within_word = is_word(at - 1) && is_word(at + 1);
    if (std::string_view("\\`*[]|~$").find(c) != std::string_view::npos ||
        (c == '_' && !within_word))
      escaped += '\\';
    escaped += c == '<' ? "&lt;" : (c == '&' ? "&amp;" : std::string(1, c));
    // A space of no width keeps a mention, an issue's number or an address from becoming a link.
    const std::string_view so_far(plain.data(), at + 1);
    if (c == '@' || c == '#' || so_far.ends_with(":/") || so_far.ends_with("www"))
      escaped += "&#8203;";
  }
  return escaped;
}

}  // namespace benchwatch
