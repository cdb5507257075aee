#include "jobs/transfer/line.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <tuple>

#include "core/base/text.h"
#include "core/base/units.h"

namespace benchwatch::jobs::transfer {
namespace {

constexpr std::size_t kMostTransfers = 4096;
constexpr int kHighestIndex = 1023;
constexpr int kOwnRank = -1;  // A rank that the line leaves out.
constexpr int kMostSubExecutorsInLine = 1 << 24;
constexpr const char* kExample = "write a line such as: 1 4 (C0->G0->G0)";

std::string RankText(int rank, bool with_ranks) {
  return with_ranks ? fmt::format("R{}", rank) : "";
}

std::string ToString(const std::vector<Buffer>& buffers, bool with_ranks) {
  std::string text;
  for (const Buffer& buffer : buffers) {
    text += fmt::format("{}{}{}", RankText(buffer.rank, with_ranks), static_cast<char>(buffer.kind),
                        buffer.index);
  }
  return text.empty() ? "N0" : text;
}

std::string IndexText(int index, int slot) {
  if (index == kNearBuffer) return "";
  return slot == 0 ? std::to_string(index)
                   : fmt::format("{}{}", index, static_cast<char>('A' + slot));
}

// Fills in the ranks that the line has left out. Returns whether there were any.
bool PlaceOnRank(int rank, Transfer& transfer) {
  bool was_open = false;
  const auto place = [&](int& given) {
    if (given != kOwnRank) return;
    given = rank;
    was_open = true;
  };
  for (Buffer& buffer : transfer.sources) place(buffer.rank);
  for (Buffer& buffer : transfer.destinations) place(buffer.rank);
  // A bare N runs where its source is.
  if (transfer.executor_index == kNearBuffer && transfer.executor_rank == kOwnRank &&
      !transfer.sources.empty()) {
    transfer.executor_rank = transfer.sources.front().rank;
  }
  place(transfer.executor_rank);
  return was_open;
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
    for (int i = 0; i < count; ++i) ReadDescription(shared_sub_executors);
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

  // Takes "B", "*", "[A,C]" or "[A..C]" from the front of `text`, if it starts with one of them.
  [[nodiscard]] std::vector<int> TakeSlots(std::string_view& text) const {
    if (text.empty() || text.starts_with('.')) return {0};
    const std::size_t length =
        text.starts_with('[') ? std::min(text.find(']'), text.size() - 1) + 1 : 1;
    std::string numbers;
    for (const char c : text.substr(0, length)) {
      if (c >= '0' && c <= '9')
        Fail(fmt::format("\"{}\" has a slot that is no letter", words_[next_ - 1]));
      numbers += c >= 'A' && c <= 'Z' ? std::to_string(c - 'A') : std::string(1, c);
    }
    text.remove_prefix(length);
    std::string_view set = numbers;
    return TakeSet(set, NumbersBelow(context_.slots));
  }

  [[nodiscard]] std::vector<int> TakeRanks(std::string_view& text) const {
    if (!text.starts_with('R')) return {kOwnRank};
    text.remove_prefix(1);
    return TakeSet(text, NumbersBelow(context_.ranks));
  }

  [[nodiscard]] char TakeLetter(std::string_view& text) const {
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
      const std::vector<int> ranks = TakeRanks(text);
      const char letter = TakeLetter(text);
      if (letter == 'N') {
        if (!text.empty()) std::ignore = TakeSet(text, {0});
        continue;
      }
      const MemoryKind kind = KindOf(letter);
      const std::vector<int> indexes =
          TakeSet(text, IsIndexedByGpu(kind) ? context_.gpus : context_.nodes);
      CheckCount(lists.size() * ranks.size() * indexes.size());
      std::vector<std::vector<Buffer>> longer;
      for (const std::vector<Buffer>& list : lists) {
        for (const int rank : ranks) {
          for (const int index : indexes) longer.emplace_back(list).push_back({kind, index, rank});
        }
      }
      lists = std::move(longer);
      if (lists.front().size() > kMostBuffers) {
        Fail(fmt::format("\"{}\" names more than {} buffers", words_[next_ - 1], kMostBuffers),
             "name fewer");
      }
    }
    return lists;
  }

  // Replaces each of `transfers` by one for each of the `values` of `member`.
  void Vary(int Transfer::*member, const std::vector<int>& values,
            std::vector<Transfer>& transfers) const {
    CheckCount(transfers.size() * values.size());
    std::vector<Transfer> varied;
    for (const Transfer& transfer : transfers) {
      for (const int value : values) varied.emplace_back(transfer).*member = value;
    }
    transfers = std::move(varied);
  }

  // Takes what follows I or N: "0.1" for the first, and "", "0", "0.1" or "0B.1A" for the second.
  void TakeNicIndexes(std::string_view& text, std::vector<Transfer>& executors) const {
    const bool is_nearest = executors.front().executor == Executor::kNearestNic;
    const std::vector<int> all = is_nearest ? context_.gpus : NumbersBelow(context_.nics);
    const bool is_bare = is_nearest && text.empty();
    Vary(&Transfer::executor_index, is_bare ? std::vector{kNearBuffer} : TakeSet(text, all),
         executors);
    if (is_nearest) Vary(&Transfer::slot, TakeSlots(text), executors);
    if (text.starts_with('.')) {
      text.remove_prefix(1);
      Vary(&Transfer::other_index, TakeSet(text, all), executors);
      if (is_nearest) Vary(&Transfer::other_slot, TakeSlots(text), executors);
    } else if (is_nearest) {
      Vary(&Transfer::other_index, {kNearBuffer}, executors);
    } else {
      Fail(fmt::format("\"{}\" does not name the NICs of both ends", words_[next_ - 1]),
           "write it like I0.1, from NIC 0 to NIC 1");
    }
  }

  // Each executor that one word can stand for, as a transfer without buffers.
  std::vector<Transfer> Executors() {
    std::string_view text = Next("the executor");
    const std::vector<int> ranks = TakeRanks(text);
    const char letter = TakeLetter(text);
    if (std::string_view("CGDIN").find(letter) == std::string_view::npos) {
      Fail(fmt::format("\"{}\" is not an executor", words_[next_ - 1]),
           "use C for CPU threads, G for a GPU kernel, D for a copy engine, or I or N for NICs");
    }
    const auto executor = static_cast<Executor>(letter);
    std::vector<Transfer> executors{{.executor = executor}};
    Vary(&Transfer::executor_rank, ranks, executors);
    if (IsNic(executor)) {
      TakeNicIndexes(text, executors);
    } else {
      Vary(&Transfer::executor_index,
           TakeSet(text, executor == Executor::kCpu ? context_.nodes : context_.gpus), executors);
      if (text.starts_with('.'))
        throw InputError(place_, OnlyInTransferBench("transfers on a chosen XCC or copy engine"));
    }
    if (!text.empty()) Fail(fmt::format("\"{}\" is more than one executor", words_[next_ - 1]));
    return executors;
  }

  void ReadDescription(int shared_sub_executors) {
    const auto sources = BufferLists("the source");
    const std::vector<Transfer> executors = Executors();
    const auto destinations = BufferLists("the destination");
    const int sub_executors = advanced_ ? SubExecutors() : shared_sub_executors;
    const std::uint64_t bytes = advanced_ ? Size() : 0;
    CheckCount(sources.size() * destinations.size() * executors.size());
    std::vector<Transfer> described;
    for (const std::vector<Buffer>& source : sources) {
      for (const std::vector<Buffer>& destination : destinations) {
        for (Transfer transfer : executors) {
          transfer.sources = source;
          transfer.destinations = destination;
          transfer.sub_executors = sub_executors;
          transfer.bytes = bytes;
          described.push_back(std::move(transfer));
        }
      }
    }
    AddForEachRank(described);
  }

  // A description that leaves out a rank anywhere is repeated for every rank.
  void AddForEachRank(const std::vector<Transfer>& described) {
    bool repeats = true;
    for (int rank = 0; repeats && rank < context_.ranks; ++rank) {
      CheckCount(transfers_.size() + described.size());
      for (const Transfer& transfer : described)
        repeats =
            PlaceOnRank(rank, transfers_.emplace_back(transfer)) && context_.repeats_for_ranks;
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

std::vector<int> NumbersBelow(int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

bool IsNic(Executor executor) {
  return executor == Executor::kNic || executor == Executor::kNearestNic;
}

int HighestRank(const Transfer& transfer) {
  int highest = transfer.executor_rank;
  for (const Buffer& buffer : transfer.sources) highest = std::max(highest, buffer.rank);
  for (const Buffer& buffer : transfer.destinations) highest = std::max(highest, buffer.rank);
  return highest;
}

std::string ToString(const Transfer& transfer, bool with_ranks) {
  with_ranks = with_ranks || HighestRank(transfer) > 0;
  std::string executor = RankText(transfer.executor_rank, with_ranks) +
                         static_cast<char>(transfer.executor) +
                         IndexText(transfer.executor_index, transfer.slot);
  if (IsNic(transfer.executor) && transfer.other_index != kNearBuffer)
    executor += "." + IndexText(transfer.other_index, transfer.other_slot);
  return fmt::format("{}->{}->{}", ToString(transfer.sources, with_ranks), executor,
                     ToString(transfer.destinations, with_ranks));
}

std::string CountText(int sub_executors) {
  return sub_executors == kAutomaticCount ? "auto" : std::to_string(sub_executors);
}

std::string Description(const Transfer& transfer, bool with_ranks) {
  return fmt::format("({} {} {})", ToString(transfer, with_ranks),
                     CountText(transfer.sub_executors), FormatSize(transfer.bytes));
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
