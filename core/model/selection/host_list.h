#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"

namespace benchwatch {

// Names, shell patterns and Slurm's ranges, with commas between them: "login1,gpu[01-12,20],r3-*".
//
// Brackets are Slurm's if they hold numbers with a hyphen or a comma, and one of the numbers has
// several digits. All others are the shell's, so "[0-9]" is one digit and "[13]" is 1 or 3. No
// range is ever expanded.
class HostList {
 public:
  // The most names that the ranges of one list may stand for.
  static constexpr std::int64_t kMostNames = 100'000;

  // An empty text matches every name. A text with a problem still matches as a shell pattern.
  explicit HostList(std::string text);

  [[nodiscard]] const std::optional<Problem>& problem() const { return problem_; }
  // Whether the text says more than a shell pattern can. Older daemons would misread it.
  [[nodiscard]] bool is_list() const { return is_list_; }

  // A name always matches itself, whatever characters it has.
  [[nodiscard]] bool Matches(const std::string& name) const;

 private:
  struct Range {
    std::int64_t first = 0;
    std::int64_t last = 0;
    std::size_t width = 0;  // Shorter numbers have leading zeros.
  };
  // A shell pattern, and then a number in one of the ranges if there are any.
  struct Piece {
    std::string glob;
    std::vector<Range> ranges;
  };
  using Term = std::vector<Piece>;

  // These two throw InputError.
  void AddTerm(std::string_view text);
  static std::vector<Range> ReadRanges(std::string_view inside);
  static bool MatchesTerm(const Term& term, const std::string& name);

  std::string text_;
  std::set<std::string> names_;
  std::vector<Term> terms_;
  std::int64_t counted_ = 0;
  bool is_list_ = false;
  std::optional<Problem> problem_;
};

// The same as HostList(list).Matches(name).
bool MatchesHosts(const std::string& list, const std::string& name);

// Whether `text` can match no name but itself.
bool IsPlainName(std::string_view text);

// A list that matches exactly `names`.
std::string HostListOf(const std::vector<std::string>& names);

}  // namespace benchwatch
