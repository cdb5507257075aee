#include "core/import/parsing/debug_messages.h"

#include <algorithm>
#include <optional>
#include <set>

#include "core/base/regex.h"
#include "core/base/text.h"

namespace benchwatch {
namespace {

// NCCL and RCCL begin a message with "host:pid:thread [device] NCCL INFO". The group is the host,
// together with any text that came directly before it.
constexpr std::string_view kNcclMessage =
    R"((?:\[\d{4}-\d\d-\d\d [\d:.]+\] )?([\w.-]+):\d+:\d+ \[-?\d+\] (?:\S+ ){0,2})"
    R"([NR]CCL (?:INFO|WARN|TRACE|CALL)\b)";

// UCX, libfabric, glog and HIP, whose messages have an unmistakable start.
constexpr std::string_view kLibraryMessage =
    R"(\[\d{10}\.\d+\] \[[^\]]+\] +\S+ +UC[XC] +[A-Z]+ |libfabric:\d+:)"
    R"(|[IWE]\d{4} \d\d:\d\d:\d\d\.\d+ +\d+ \S+:\d+\] |:[0-4]:\w+\.\w+ *: *\d+ *: )";

// Open MPI, Slurm and ssh, which are recognised only at the start of a line.
constexpr std::string_view kLauncherMessage =
    R"(\[[A-Za-z][\w.-]*:\d+\] |(?:srun|slurmstepd[\w.-]*): |Warning: Permanently added )";

using Hosts = std::set<std::string, std::less<>>;

// The machines that begin a message or that nccl-tests lists.
Hosts FindHosts(const std::vector<LogLine>& lines) {
  static const Regex named("^" + std::string(kNcclMessage) + R"(|^#.* on +([^\s.]+)\S* +device )");
  Hosts hosts;
  for (const LogLine& line : lines) {
    if (const auto groups = named.Find(line.text)) {
      hosts.emplace((*groups)[1].empty() ? (*groups)[2] : (*groups)[1]);
    }
  }
  return hosts;
}

struct Message {
  std::string before;     // What the program had printed of the line.
  std::string_view text;  // What follows the mark by which the message was recognised.
};

// What precedes the longest name of a known host at the end of `word`.
std::string_view WithoutHost(std::string_view word, const Hosts& hosts) {
  for (std::size_t start = 0; start < word.size(); ++start) {
    if (hosts.contains(word.substr(start))) return word.substr(0, start);
  }
  return "?";
}

std::optional<Message> FindMessage(std::string_view line, const Hosts& hosts) {
  static const Regex nccl(kNcclMessage);
  static const Regex other(std::string(kLibraryMessage) + "|^(?:" + std::string(kLauncherMessage) +
                           ")");
  auto groups = nccl.Find(line);
  if (!groups) groups = other.Find(line);
  if (!groups) return std::nullopt;
  const std::size_t start = groups->front().data() - line.data();
  Message message{std::string(line.substr(0, start)), line.substr(start + groups->front().size())};
  // A message inside quotes is part of a value.
  if (line.substr(0, start + groups->front().size()).find('"') != std::string_view::npos) {
    return std::nullopt;
  }
  if (groups->size() > 1 && !line.substr(start).starts_with('[') && !Trim(message.before).empty()) {
    message.before += WithoutHost((*groups)[1], hosts);
  }
  return message;
}

// The parts of a message that are results: the library's version, and a row of nccl-tests that
// follows a message whose line end was lost.
std::string_view PartToKeep(std::string_view message) {
  static const Regex kept(R"(^ [NR]CCL version .*|\s\d+\s+\d+\s+[a-z]\w*\s.*\d\.\d+\s+\d.*)");
  const auto groups = kept.Find(message);
  return groups ? groups->front() : "";
}

// Whether `next` is the rest of the row that begins with `start`, and not a row of its own.
bool Continues(std::string_view start, std::string_view next) {
  return next.find_first_of(" \t,0123456789") == 0 &&
         Split(start, " \t,").size() != Split(next, " \t,").size();
}

}  // namespace

bool MayHaveDebugMessages(std::string_view log) {
  static const Regex any("[NR]CCL (?:INFO|WARN|TRACE|CALL)|" + std::string(kLibraryMessage) + "|" +
                         std::string(kLauncherMessage));
  return any.Find(log).has_value();
}

void RemoveDebugMessages(std::vector<LogLine>& lines) {
  const Hosts hosts = FindHosts(lines);
  std::string* unfinished = nullptr;
  bool in_result_csv = false;
  bool in_quoted_cell = false;
  for (LogLine& line : lines) {
    const auto message = FindMessage(line.text, hosts);
    if (message && !in_quoted_cell && Trim(message->before).empty()) {
      line.text = std::string(PartToKeep(message->text));
      continue;
    }
    in_result_csv = in_result_csv || IsResultCsvHeader(line.text);
    if (in_result_csv) {
      if (std::ranges::count(line.text, '"') % 2 == 1) in_quoted_cell = !in_quoted_cell;
      continue;
    }
    if (message) line.text = message->before;
    if (Trim(line.text).empty()) continue;
    std::string* row = &line.text;
    if (unfinished != nullptr && Continues(*unfinished, line.text)) {
      row = &unfinished->append(line.text);
      line.text.clear();
    }
    unfinished = message ? row : nullptr;
  }
}

bool IsResultCsvHeader(std::string_view line) {
  static const Regex header(R"((?i)(?:^|[,;\t|])[" ]*value *(?:[(\[].*[)\]])?[" ]*(?:$|[,;\t|]))");
  return !line.starts_with("EnvVar,") && header.Find(line);
}

}  // namespace benchwatch
