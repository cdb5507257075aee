#include "core/import/parsing/cluster_log.h"

#include <algorithm>
#include <map>

#include "core/base/regex.h"
#include "core/base/text.h"
#include "core/import/parsing/debug_messages.h"

namespace benchwatch {
namespace {

// ISO 8601 (kubectl, docker, CI services, with a container runtime's "stdout F"), the same or a
// time of day in brackets, and the syslog form that `ts` writes.
constexpr std::string_view kTimestamp =
    R"((?:\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[-+]\d\d:?\d\d)?(?: std(?:out|err) F|:)?)"
    R"(|\[(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[-+]\d\d:?\d\d)?\])"
    R"(|[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d(?:\.\d+)?)(?: |$))";

// The labels of srun, MPICH, torchrun and kubectl. Each group is a name of a task.
constexpr std::string_view kLabel =
    R"((?: *((?:P\d+ +)?\d+):(?: |$)|\[(\d+)\] |\[((?:rank|default)\d+)\]: ?)"
    R"(|\[(pod/[^\]\s]+)\](?: |$)))";

// Open MPI's tag, with any timestamp. The group is the rank.
constexpr std::string_view kMpiTag =
    R"((?:\[?[A-Z][a-z]{2} [A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d \d{4}\]?)?)"
    R"((?:\[[^\]\s,]+,(\d+)\](?:\[[^\]\s]+\])?)?<std(?:out|err|diag)>:)";

// The labels of pdsh, clush and docker compose, which are ordinary words. The group is the name.
constexpr std::string_view kWordLabel = R"(^([A-Za-z][\w.-]*)(?::| +\|)(?: |$))";

Regex AtStart(std::string_view expression) { return Regex("^" + std::string(expression)); }

// Removes a match of `prefix` from the start of `line`, and adds its groups to `task`.
bool TakePrefix(const Regex& prefix, std::string_view& line, std::string& task) {
  const auto groups = prefix.Find(line);
  if (!groups) return false;
  for (std::size_t i = 1; i < groups->size(); ++i) {
    if (!(*groups)[i].empty()) task.append(task.empty() ? "" : " ").append((*groups)[i]);
  }
  line.remove_prefix(groups->front().size());
  return true;
}

// Many lines of YAML and of tools' headings begin with a word and a colon. It is a machine's name
// only if every line has one, and each name has several lines.
bool HasWordLabels(std::string_view log) {
  constexpr int kLeastLines = 3;
  static const Regex label(kWordLabel);
  std::map<std::string_view, int> counts;
  while (!log.empty()) {
    const std::string_view line = log.substr(0, log.find('\n'));
    log.remove_prefix(line.size() + 1);
    if (Trim(line).empty()) continue;
    const auto groups = label.Find(line);
    if (!groups) return false;
    ++counts[(*groups)[1]];
  }
  return !counts.empty() &&
         std::ranges::all_of(counts, [](const auto& count) { return count.second >= kLeastLines; });
}

// Sorts the lines of a log by the task that printed them, without their prefixes.
class TaskSorter {
 public:
  explicit TaskSorter(bool has_word_labels) : has_word_labels_(has_word_labels) {}

  void Read(std::string_view line, std::size_t number) {
    static const Regex mpi_tag(kMpiTag);
    std::string task;
    const bool has_mpi_tag = RemovePrefixes(line, task);
    // Open MPI tags each write, so a row that was flushed in pieces has tags inside it.
    while (const auto tag = has_mpi_tag ? mpi_tag.Find(line) : std::nullopt) {
      const std::size_t start = tag->front().data() - line.data();
      Append(task, line.substr(0, start), number, /*ends_line=*/false);
      task = task.substr(0, task.rfind(' ') + 1).append((*tag)[1]);
      line.remove_prefix(start + tag->front().size());
    }
    Append(task, line, number, /*ends_line=*/true);
  }

  struct Task {
    std::string name;
    std::vector<LogLine> lines;
    bool is_mid_line = false;
  };
  std::vector<Task>& tasks() { return tasks_; }

 private:
  // Says whether one of the prefixes was Open MPI's.
  bool RemovePrefixes(std::string_view& line, std::string& task) {
    static const Regex word_label(kWordLabel);
    static const Regex label = AtStart(kLabel);
    static const Regex mpi_tag = AtStart(kMpiTag);
    if (has_word_labels_) TakePrefix(word_label, line, task);
    Prefixes found;
    while (true) {
      if (!found.timestamp && TakeTimestamp(line)) {
        found.timestamp = true;
      } else if (!found.mpi_tag && TakePrefix(mpi_tag, line, task)) {
        found.mpi_tag = true;
      } else if (allowed_.label && TakePrefix(label, line, task)) {
        found.label = true;
      } else {
        break;
      }
    }
    // A row of CSV may begin with a time of its own, so it loses only what its header had.
    if (IsResultCsvHeader(line)) allowed_ = found;
    timestamp_lead_ += found.timestamp ? 1 : -1;
    return found.mpi_tag;
  }

  // A date alone on its line is a tool's own, unless most lines so far had a timestamp too.
  bool TakeTimestamp(std::string_view& line) const {
    static const Regex timestamp = AtStart(kTimestamp);
    const auto found = allowed_.timestamp ? timestamp.Find(line) : std::nullopt;
    if (!found || (timestamp_lead_ <= 0 && Trim(found->front()) == Trim(line))) return false;
    line.remove_prefix(found->front().size());
    return true;
  }

  void Append(const std::string& name, std::string_view text, std::size_t number, bool ends_line) {
    const auto [position, is_new] = positions_.try_emplace(name, tasks_.size());
    if (is_new) tasks_.push_back({name});
    Task& task = tasks_[position->second];
    if (!task.is_mid_line) task.lines.push_back({"", number});
    task.lines.back().text += text;
    task.is_mid_line = !ends_line;
  }

  struct Prefixes {
    bool timestamp = false;
    bool label = false;
    bool mpi_tag = false;
  };

  bool has_word_labels_;
  Prefixes allowed_{.timestamp = true, .label = true};
  int timestamp_lead_ = 0;  // The lines with a timestamp, less those without one.
  std::vector<Task> tasks_;
  std::map<std::string, std::size_t> positions_;
};

}  // namespace

std::optional<ProgramOutput> RecoverProgramOutput(std::string_view log) {
  static const Regex any_prefix("(?m)^(?:" + std::string(kTimestamp) + "|" + std::string(kLabel) +
                                "|" + std::string(kMpiTag) + ")");
  const bool has_word_labels = HasWordLabels(log);
  if (!has_word_labels && !any_prefix.Find(log) && !MayHaveDebugMessages(log)) return std::nullopt;

  TaskSorter sorter(has_word_labels);
  std::size_t number = 0;
  for (const std::string_view line : Lines(log)) sorter.Read(line, ++number);
  ProgramOutput output;
  for (TaskSorter::Task& task : sorter.tasks()) {
    RemoveDebugMessages(task.lines);
    output.tasks.push_back({task.name, output.log_lines.size() + 1});
    for (const LogLine& line : task.lines) {
      output.text.append(line.text).append("\n");
      output.log_lines.push_back(line.number);
    }
  }
  if (output.text == log) return std::nullopt;
  return output;
}

}  // namespace benchwatch
