#include "core/base/url.h"

#include <fmt/core.h>

#include <cctype>
#include <string_view>
#include <utility>

namespace benchwatch {
namespace {

std::string PercentEncoded(const std::string& text, std::string_view kept) {
  std::string encoded;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain = std::isalnum(byte) != 0 || kept.find(letter) != std::string_view::npos;
    encoded += plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

}  // namespace

std::string Link(const std::string& path, const std::map<std::string, std::string>& params) {
  constexpr std::string_view kKept = "-._~:,";
  std::string link = path.empty() ? "./" : PercentEncoded(path, "-._/");
  char separator = '?';
  for (const auto& [name, value] : params) {
    if (value.empty()) continue;
    link += std::exchange(separator, '&') + PercentEncoded(name, kKept) + "=" +
            PercentEncoded(value, kKept);
  }
  return link;
}

}  // namespace benchwatch
