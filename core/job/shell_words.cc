#include "core/job/shell_words.h"

namespace benchwatch {

std::vector<std::string> UnquoteWords(std::string_view line) {
  std::vector<std::string> words(line.empty() ? 0 : 1);
  bool quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '\'') {
      quoted = !quoted;
    } else if (!quoted && line[at] == ' ') {
      words.emplace_back();
    } else {
      if (!quoted && line[at] == '\\' && at + 1 < line.size()) ++at;
      words.back() += line[at];
    }
  }
  return words;
}

}  // namespace benchwatch
