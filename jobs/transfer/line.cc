#include "jobs/transfer/line.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <tuple>

#include "core/base/text.h"
#include "core/base/units.h"

namespace benchwatch::jobs::transfer {
namespace {

constexpr std::size_t kMostTransfers = 4096;
constexpr int kHighestIndex = 1023;
constexpr int kMostSubExecutorsInLine = 1 << 24;
constexpr const char* kExample = "write a line such as: 1 4 (C0->G0->G0)";

std::string ToString(const std::vector<Buffer>& buffers) {
  std::string text;
  for (const Buffer& buffer : buffers) {
    text += fmt::format("{}{}", static_cast<char>(buffer.kind), buffer.index);
  }
  return text.empty() ? "N0" : text;
}

// The words of a line in upper case, without its comment and its optional punctuation.
std::vector<std::string> Words(std::string_view line) {
  std::string plain;
  bool in_brackets = false;
  for (const char c : line.substr(0, line.find('#'))) {
    if (c == '[' || c == ']') in_brackets = c == '[';
    if (!in_brackets || c != ' ')
      plain += static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  }
  return Split(plain, "()->: \t");
}

class LineParser {
 public:
  LineParser(std::string_view line, const LineContext& context, const std::string& place)
      : words_(Words(line)),
        advanced_(Trim(line).starts_with('-')),
        context_(context),
        place_(place) {}

  std::vector<Transfer> Parse() {
    const int count =
        Number(Next("the number of transfers"), "a number of transfers", 1, kMostTransfers);
    const int shared_sub_executors = advanced_ ? 0 : SubExecutors();
    for (int i = 0; i < count; ++i) Description(shared_sub_executors);
    if (next_ < words_.size()) {
      Fail(fmt::format("\"{}\" follows the {} that the line announces", words_[next_],
                       Count(count, "transfer")),
           "correct the first number, or start a comment with #");
    }
    return transfers_;
  }

 private:
  [[noreturn]] void Fail(std::string cause, std::string remedy = kExample) const {
    throw InputError(place_, {std::move(cause), std::move(remedy)});
  }

  const std::string& Next(std::string_view what) {
    if (next_ == words_.size()) Fail(fmt::format("the line ends before {}", what));
    return words_[next_++];
  }

  [[nodiscard]] int Number(std::string_view text, std::string_view what, int least,
                           std::int64_t most) const {
    const auto number = ParseInteger(text);
    if (!number || *number < least || *number > most) {
      Fail(fmt::format("\"{}\" is not {} from {} to {}", text, what, least, most));
    }
    return static_cast<int>(*number);
  }

  int SubExecutors() {
    const std::string& word = Next("the number of sub-executors");
    return word == "AUTO" ? kAutomaticCount
                          : Number(word, "a number of sub-executors", 0, kMostSubExecutorsInLine);
  }

  std::uint64_t Size() {
    const std::string& word = Next("the size");
    const auto bytes = ParseSize(word);
    if (!bytes || *bytes % 4 != 0) {
      Fail(fmt::format("\"{}\" is not a size in whole 4-byte words", word), "write it like 64M");
    }
    return *bytes;
  }

  // Takes "3", "*", "[0,2]" or "[0..3]" from the front of `text`.
  [[nodiscard]] std::vector<int> TakeSet(std::string_view& text,
                                         const std::vector<int>& all) const {
    if (text.starts_with('*')) {
      text.remove_prefix(1);
      if (all.empty())
        Fail("* stands for every GPU, and this machine has none", "name CPU memory and executors");
      return all;
    }
    const bool bracketed = text.starts_with('[');
    const std::size_t end =
        bracketed ? text.find(']') : std::min(text.find_first_not_of("0123456789"), text.size());
    if (end == std::string_view::npos || end == (bracketed ? 1 : 0)) {
      Fail(fmt::format("\"{}\" needs a number, * or [list] after each letter", words_[next_ - 1]));
    }
    std::vector<int> set;
    for (const std::string& item : Split(text.substr(0, end).substr(bracketed ? 1 : 0), ",")) {
      const std::size_t dots = item.find("..");
      const int first = Number(item.substr(0, dots), "an index", 0, kHighestIndex);
      const int last = dots == std::string::npos
                           ? first
                           : Number(item.substr(dots + 2), "an index", first, kHighestIndex);
      for (int index = first; index <= last; ++index) set.push_back(index);
    }
    if (set.empty()) Fail(fmt::format("\"{}\" has an empty list", words_[next_ - 1]));
    text.remove_prefix(end + (bracketed ? 1 : 0));
    return set;
  }

  // Takes the letter from the front of `text`, after any rank.
  [[nodiscard]] char TakeLetter(std::string_view& text) const {
    if (text.starts_with('R')) {
      text.remove_prefix(1);
      if (TakeSet(text, {0}) != std::vector{0})
        throw InputError(place_, OnlyInTransferBench("several ranks"));
    }
    if (text.empty()) Fail(fmt::format("\"{}\" names only a rank", words_[next_ - 1]));
    const char letter = text.front();
    text.remove_prefix(1);
    return letter;
  }

  [[nodiscard]] MemoryKind KindOf(char letter) const {
    if (letter == 'U') {
      if (context_.meaning_of_u) return *context_.meaning_of_u;
      Fail("U is uncached device memory from TransferBench 1.66, and pageable host memory before",
           "set u_memory to uncached or pageable");
    }
    if (std::string_view("CPBDKHGFM").find(letter) == std::string_view::npos) {
      Fail(fmt::format("\"{}\" holds an unknown kind of memory", words_[next_ - 1]),
           "use C, P, B, D, K, H, G, F, U or M, or N for none");
    }
    return static_cast<MemoryKind>(letter);
  }

  // Each list of buffers that one word can stand for.
  std::vector<std::vector<Buffer>> BufferLists(std::string_view what) {
    std::vector<std::vector<Buffer>> lists(1);
    for (std::string_view text = Next(what); !text.empty();) {
      const char letter = TakeLetter(text);
      if (letter == 'N') {
        if (!text.empty()) std::ignore = TakeSet(text, {0});
        continue;
      }
      const MemoryKind kind = KindOf(letter);
      const std::vector<int> indexes =
          TakeSet(text, IsIndexedByGpu(kind) ? context_.gpus : context_.nodes);
      CheckCount(lists.size() * indexes.size());
      std::vector<std::vector<Buffer>> longer;
      for (const std::vector<Buffer>& list : lists) {
        for (const int index : indexes) longer.emplace_back(list).push_back({kind, index});
      }
      lists = std::move(longer);
      if (lists.front().size() > kMostBuffers) {
        Fail(fmt::format("\"{}\" names more than {} buffers", words_[next_ - 1], kMostBuffers),
             "name fewer");
      }
    }
    return lists;
  }

  std::vector<int> Executors(Executor& executor) {
    std::string_view text = Next("the executor");
    const char letter = TakeLetter(text);
    if (letter == 'I' || letter == 'N')
      throw InputError(place_, OnlyInTransferBench("RDMA executors"));
    if (letter != 'C' && letter != 'G' && letter != 'D') {
      Fail(fmt::format("\"{}\" is not an executor", words_[next_ - 1]),
           "use C for CPU threads, G for a GPU kernel or D for a copy engine");
    }
    executor = static_cast<Executor>(letter);
    std::vector<int> indexes =
        TakeSet(text, executor == Executor::kCpu ? context_.nodes : context_.gpus);
    if (text.starts_with('.'))
      throw InputError(place_, OnlyInTransferBench("transfers on a chosen XCC or copy engine"));
    if (!text.empty()) Fail(fmt::format("\"{}\" is more than one executor", words_[next_ - 1]));
    return indexes;
  }

  void Description(int shared_sub_executors) {
    Transfer transfer;
    const auto sources = BufferLists("the source");
    const std::vector<int> executors = Executors(transfer.executor);
    const auto destinations = BufferLists("the destination");
    transfer.sub_executors = advanced_ ? SubExecutors() : shared_sub_executors;
    if (advanced_) transfer.bytes = Size();
    CheckCount(transfers_.size() + sources.size() * destinations.size() * executors.size());
    for (const std::vector<Buffer>& source : sources) {
      transfer.sources = source;
      for (const std::vector<Buffer>& destination : destinations) {
        transfer.destinations = destination;
        for (const int index : executors) {
          transfer.executor_index = index;
          transfers_.push_back(transfer);
        }
      }
    }
  }

  void CheckCount(std::size_t transfers) const {
    if (transfers > kMostTransfers) {
      Fail(fmt::format("the line expands to more than {} transfers", kMostTransfers), "split it");
    }
  }

  std::vector<std::string> words_;
  std::size_t next_ = 0;
  bool advanced_;
  const LineContext& context_;
  const std::string& place_;
  std::vector<Transfer> transfers_;
};

}  // namespace

bool IsOnGpu(MemoryKind kind) {
  return kind == MemoryKind::kDevice || kind == MemoryKind::kFineGrained ||
         kind == MemoryKind::kUncached || kind == MemoryKind::kManaged;
}

bool IsIndexedByGpu(MemoryKind kind) { return IsOnGpu(kind) || kind == MemoryKind::kPinnedNearGpu; }

std::string ToString(const Transfer& transfer) {
  return fmt::format("{}->{}{}->{}", ToString(transfer.sources),
                     static_cast<char>(transfer.executor), transfer.executor_index,
                     ToString(transfer.destinations));
}

std::vector<Transfer> ParseTransferLine(std::string_view line, const LineContext& context,
                                        const std::string& place) {
  return LineParser(line, context, place).Parse();
}

Problem OnlyInTransferBench(const std::string& what) {
  return {"benchwatch does not run " + what,
          "use a real TransferBench in a `command` job: "
          "benchwatch run command --read stdout -- TransferBench ..."};
}

}  // namespace benchwatch::jobs::transfer
