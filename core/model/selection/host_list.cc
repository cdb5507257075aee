#include "core/model/selection/host_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "core/base/text.h"
#include "core/model/pattern.h"

namespace benchwatch {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";
constexpr std::string_view kRangeLetters = "0123456789,- ";
constexpr std::size_t kLongestHostList = 256U << 10U;
constexpr std::size_t kLongestHostNumber = 18;
constexpr std::size_t kMostRangesInName = 8;
constexpr const char* kHostListExample = "write it like gpu[01-12,20] or n1,n2";

bool ConsistsOf(std::string_view text, std::string_view letters) {
  return text.find_first_not_of(letters) == std::string_view::npos;
}

InputError TooManyNames() {
  return InputError({fmt::format("its ranges stand for more than {} names", HostList::kMostNames),
                     "narrow them, or use * for any text"});
}

// The pieces between the commas that are outside brackets, the empty ones too.
std::vector<std::string_view> SplitAtCommas(std::string_view text) {
  std::vector<std::string_view> pieces;
  std::size_t start = 0;
  bool in_brackets = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '[' || text[at] == ']') in_brackets = text[at] == '[';
    if (text[at] != ',' || in_brackets) continue;
    pieces.push_back(Trim(text.substr(start, at - start)));
    start = at + 1;
  }
  pieces.push_back(Trim(text.substr(start)));
  return pieces;
}

// An unclosed bracket is part of a name, unless it looks like a range that was cut short.
std::size_t FindClosingBracket(std::string_view text, std::size_t open) {
  const std::size_t close = text.find(']', open);
  if (close == std::string_view::npos && ConsistsOf(text.substr(open + 1), kRangeLetters)) {
    throw InputError({"a [ has no ]", kHostListExample});
  }
  if (close == open + 1 && text.find(']', close + 1) == std::string_view::npos) {
    throw InputError({"the brackets are empty", kHostListExample});
  }
  return close;
}

// Whether `inside` is like "13-5", which only the shell can mean: 1, 3, 4 or 5.
bool IsRisingDigits(std::string_view inside) {
  std::string digits(inside);
  std::erase(digits, '-');
  return inside.find('-') == inside.size() - 2 && inside.find(',') == std::string_view::npos &&
         std::ranges::adjacent_find(digits, std::greater_equal()) == digits.end();
}

// Adds to `ends` each place in `name` up to which `glob` matches from `start`.
void AddGlobEnds(const std::string& glob, const std::string& name, std::size_t start,
                 std::set<std::size_t>& ends) {
  if (IsPlainName(glob)) {
    if (name.compare(start, glob.size(), glob) == 0) ends.insert(start + glob.size());
    return;
  }
  for (std::size_t end = start; end <= name.size(); ++end) {
    if (!ends.contains(end) && MatchesGlob(glob, name.substr(start, end - start))) ends.insert(end);
  }
}

}  // namespace

HostList::HostList(std::string text) : text_(std::move(text)) {
  if (text_.empty()) return;
  try {
    if (text_.size() > kLongestHostList) {
      throw InputError({"it is too long", "use ranges, or * for any text"});
    }
    const std::vector<std::string_view> terms = SplitAtCommas(text_);
    is_list_ = terms.size() > 1;
    for (const std::string_view term : terms) AddTerm(term);
  } catch (const InputError& error) {
    problem_ = {fmt::format("\"{}\" is not a valid list: {}", Shortened(Printable(text_), 80),
                            error.problem().cause),
                error.problem().remedy};
  }
}

void HostList::AddTerm(std::string_view text) {
  if (text.empty()) throw InputError({"a name in it is empty", kHostListExample});
  names_.emplace(text);
  if (IsPlainName(text)) return;
  Term term;
  std::int64_t names = 1;
  std::size_t start = 0;
  bool has_list = false;
  for (std::size_t open = text.find('['); open != std::string_view::npos;
       open = text.find('[', open + 1)) {
    const std::size_t close = FindClosingBracket(text, open);
    if (close == std::string_view::npos) break;
    const std::string_view inside = text.substr(open + 1, close - open - 1);
    std::vector<Range> ranges = ReadRanges(inside);
    if (ranges.empty()) continue;
    std::int64_t numbers = 0;
    for (const Range& range : ranges) numbers += range.last - range.first + 1;
    names *= numbers;
    if (names > kMostNames) throw TooManyNames();
    has_list = has_list || !ConsistsOf(inside, kDecimalDigits);
    term.push_back({std::string(text.substr(start, open - start)), std::move(ranges)});
    if (term.size() > kMostRangesInName) throw TooManyNames();
    start = close + 1;
  }
  if (!term.empty()) counted_ += names;
  if (counted_ > kMostNames) throw TooManyNames();
  // Slurm's "gpu[07]" is gpu07, and the shell's is gpu0 or gpu7. It gets both meanings.
  if (!term.empty() && !has_list) terms_.push_back(Term{Piece{std::string(text)}});
  is_list_ = is_list_ || has_list;
  term.push_back({std::string(text.substr(start))});
  terms_.push_back(std::move(term));
}

// Returns no range for brackets that are the shell's.
std::vector<HostList::Range> HostList::ReadRanges(std::string_view inside) {
  if (!ConsistsOf(inside, kRangeLetters) ||
      inside.find_first_of(kDecimalDigits) == std::string_view::npos || IsRisingDigits(inside) ||
      (ConsistsOf(inside, kDecimalDigits) && !inside.starts_with('0'))) {
    return {};
  }
  std::vector<Range> ranges;
  bool has_long_number = false;
  for (const std::string_view item : SplitAtCommas(inside)) {
    const std::size_t hyphen = item.find('-');
    const std::string_view first = Trim(item.substr(0, hyphen));
    const std::string_view last =
        hyphen == std::string_view::npos ? first : Trim(item.substr(hyphen + 1));
    if (item.starts_with('-') || !ConsistsOf(first, kDecimalDigits) ||
        !ConsistsOf(last, kDecimalDigits)) {
      return {};
    }
    if (last.empty()) throw InputError({"a number is missing in the brackets", kHostListExample});
    if (std::max(first.size(), last.size()) > kLongestHostNumber) throw TooManyNames();
    const Range range{*ParseInteger(first), *ParseInteger(last), first.size()};
    if (range.last < range.first) {
      throw InputError({fmt::format("the range {} runs backwards", item),
                        fmt::format("write it as {}-{}", last, first)});
    }
    if (range.last - range.first >= kMostNames) throw TooManyNames();
    has_long_number = has_long_number || first.size() > 1 || last.size() > 1;
    ranges.push_back(range);
  }
  if (!has_long_number) ranges.clear();
  return ranges;
}

bool HostList::MatchesTerm(const Term& term, const std::string& name) {
  if (term.size() == 1) return MatchesGlob(term.front().glob, name);
  const auto is_in = [](const Range& range, const std::string& digits) {
    const std::int64_t number = *ParseInteger(digits);
    return number >= range.first && number <= range.last &&
           digits == fmt::format("{:0{}}", number, range.width);
  };
  std::set<std::size_t> reached{0};  // Where in the name the pieces so far can end.
  for (const Piece& piece : term) {
    std::set<std::size_t> ends;
    for (const std::size_t start : reached) AddGlobEnds(piece.glob, name, start, ends);
    if (piece.ranges.empty()) return ends.contains(name.size());
    reached.clear();
    for (const std::size_t start : ends) {
      const std::size_t stop = std::min(
          {name.find_first_not_of(kDecimalDigits, start), name.size(), start + kLongestHostNumber});
      for (std::size_t end = start + 1; end <= stop; ++end) {
        const std::string digits = name.substr(start, end - start);
        const auto has_it = [&](const Range& range) { return is_in(range, digits); };
        if (std::ranges::any_of(piece.ranges, has_it)) reached.insert(end);
      }
    }
  }
  return false;
}

bool HostList::Matches(const std::string& name) const {
  if (text_.empty() || name == text_) return true;
  // A comma in a pattern may be part of a name.
  if ((problem_ || name.find(',') != std::string::npos) && MatchesGlob(text_, name)) return true;
  if (problem_) return false;
  return names_.contains(name) ||
         std::ranges::any_of(terms_, [&name](const Term& term) { return MatchesTerm(term, name); });
}

bool MatchesHosts(const std::string& list, const std::string& name) {
  if (list.find_first_of(",[") == std::string::npos) return MatchesGlob(list, name);
  return HostList(list).Matches(name);
}

bool IsPlainName(std::string_view text) {
  return text.find_first_of("*?[,") == std::string_view::npos;
}

std::string HostListOf(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) {
    if (!list.empty()) list += ',';
    for (const char letter : name) {
      const std::string text(1, letter);
      list += IsPlainName(text) && letter != ' ' ? text : "[" + text + "]";
    }
  }
  return list;
}

}  // namespace benchwatch
