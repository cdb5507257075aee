#pragma once

// PostgreSQL's text holds neither a zero byte nor bytes that are not UTF-8, but ours may. Each such
// byte is stored as the private-use character U+10FF00 plus its value. So is each byte of a
// character that is itself in that range, which makes the two functions exact inverses.

#include <string>
#include <string_view>

namespace benchwatch::postgres {

// These return `text` itself if it needs no change, and otherwise a view of `buffer`.
std::string_view EscapeText(std::string_view text, std::string& buffer);
std::string_view UnescapeText(std::string_view text, std::string& buffer);

}  // namespace benchwatch::postgres
