#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace benchwatch {

// The words of a line that ShellLine made.
std::vector<std::string> UnquoteWords(std::string_view line);

}  // namespace benchwatch
