#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace benchwatch {

// One line that a POSIX shell would split into exactly these words.
std::string QuoteWords(const std::vector<std::string>& words);

// The words of a line that QuoteWords made.
std::vector<std::string> UnquoteWords(std::string_view line);

}  // namespace benchwatch
