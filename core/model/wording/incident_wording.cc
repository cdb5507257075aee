#include "core/model/wording/incident_wording.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/fitting_unit.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/base/units.h"
#include "core/model/commits/commit_range.h"
#include "core/model/commits/forge.h"
#include "core/model/diagnosis.h"
#include "core/model/host.h"
#include "core/model/result_rules.h"
#include "core/model/wording/bisection_wording.h"
#include "core/model/wording/event_wording.h"
#include "core/model/wording/incident_ending.h"
#include "core/model/wording/series_names.h"

namespace benchwatch {
namespace {

using Kind = IncidentKind;

std::string DescribeGap(Kind kind, const Finding& finding) {
  const Gap& gap = *finding.gap;
  const double level = finding.closed ? gap.worst : gap.level;
  const FittingUnit unit = UnitToFit(gap.expected, finding.series.unit);
  const std::string shift = DescribeShift(finding.series, gap.expected, level);
  if (kind == Kind::kSlowerThanPeers) {
    return fmt::format("is {} than its peers, {} against {}", shift, unit.Value(level),
                       unit.Quantity(gap.expected));
  }
  return fmt::format("is {}, {} -> {}", shift, unit.Value(gap.expected), unit.Quantity(level));
}

std::string_view DescribeKind(Kind kind) {
  switch (kind) {
    case Kind::kWrongAnswer:
      return "gave a wrong answer";
    case Kind::kFailingJob:
      return "keeps failing";
    case Kind::kCounterChange:
      return "has other counters";
    case Kind::kUnmeasuredGpu:
      return "a GPU cannot be measured";
    case Kind::kMissingGpu:
      return "a GPU is missing";
    case Kind::kDriverDown:
      return "the GPU driver does not answer";
    case Kind::kSilentAgent:
      return "the agent is silent";
    case Kind::kOverdueJob:
      return "a job is long overdue, though the machine is idle";
    case Kind::kUnmeasuredDevice:
      return "nothing has been measured for a long time";
    default:
      return ToString(kind);
  }
}

// Empty unless the finding is a `wrong` result of a job that has its own name for that.
std::string FaultName(Kind kind, const Finding& finding) {
  const SeriesKey& key = finding.series.key;
  const ResultRules* rules = FindResultRules(key.benchmark);
  const bool is_ours = rules != nullptr && key.params.contains("method");
  return kind == Kind::kWrongAnswer && is_ours ? rules->fault_name : "";
}

std::string At(const std::string& where, const std::string& what) {
  return where.empty() ? what : fmt::format("{}: {}", where, what);
}

std::string DescribeConfirmation(const Finding& finding) {
  if (!finding.change) return "";
  std::string seen =
      finding.change->gradual
          ? ", a slow drift"
          : ", seen in " + Count(finding.change->detected_at - finding.change->index + 1, "run");
  switch (finding.confirmation) {
    case Confirmation::kConfirmed:
      return ", confirmed by " + Count(finding.extra_runs, "extra run");
    case Confirmation::kNoAgent:
      return seen + ", not confirmed: there is no agent to ask for extra runs";
    case Confirmation::kAgentBusy:
      return seen + ", not confirmed: the agent made no extra runs in time";
    case Confirmation::kContradicted:
      return seen + " and lasting, though extra runs did not show it";
    default:
      return seen;
  }
}

std::string DescribePeers(const Incident& incident, const Finding& finding) {
  const auto& [compared, moved, spared] = finding.peers;
  if (compared == 0 || HostsOf(incident).size() > 1) return "";
  const std::string others = Count(compared, "other " + ShortModel(finding.model));
  if (incident.kind == Kind::kSlowerThanPeers) return "; compared with " + others;
  if (moved > 0) return fmt::format("; {} of {} moved too", moved, others);
  return fmt::format("; {} {} unchanged", others, compared == 1 ? "is" : "are");
}

// Says which commits are to blame, if they have facts. What a bisection has found goes before this.
std::vector<std::string> CommitLines(const Incident& incident, const Finding& finding) {
  // A change that took more runs than this to show may be placed a little early or late.
  constexpr std::int64_t kRunsOfClearChange = 5;
  const std::optional<CommitRange> range = CommitRangeOf(finding);
  if (!range || !range->first_bad.commit_facts ||
      std::ranges::any_of(incident.bisections, IsConclusive) ||
      CauseHintOf(finding) != CauseHint::kCode) {
    return {};
  }
  const bool is_faint = finding.change->detected_at - finding.change->index >= kRunsOfClearChange;
  std::vector<std::string> lines{
      Describe(*range) + (is_faint ? "; the change is faint, so this may be a little off" : "")};
  if (!range->link.empty()) lines.push_back(range->link);
  return lines;
}

// What has ended a finding that stays open until a fresh result agrees.
const char* OldResults(const Finding& finding) {
  const bool has_order = finding.change && finding.change->first_run_after.commit_facts;
  return has_order ? "imported results or older commits" : "imported results";
}

// The detail of a fault begins with its title, for clients that do not know its kind. It ends with
// what the finding last waited for, or else with how it recovered.
std::vector<std::string> DetailLines(const Finding& finding) {
  std::vector<std::string> lines = Split(finding.detail, "\n");
  if (finding.fabric) {
    std::erase_if(lines, [&finding](const std::string& line) {
      return line == finding.fabric->what || (finding.closed && line.starts_with("what to do: "));
    });
  }
  if (!finding.fault) return lines;
  std::erase(lines, finding.fault->what);
  if (!finding.closed || lines.empty()) return lines;
  if (finding.closure != Closure::kRecovered) lines.pop_back();
  if (finding.closure == Closure::kAccepted) lines.emplace_back("it was closed by hand");
  if (finding.closure == Closure::kRetired) lines.emplace_back("it has been replaced or retired");
  std::erase_if(lines, [](const std::string& line) { return line.starts_with("what to do: "); });
  return lines;
}

}  // namespace

std::string DescribeLocation(const Finding& finding) {
  SeriesKey key = finding.series.key;
  if (finding.gpu_index) key.device = fmt::format("GPU {}", *finding.gpu_index);
  const bool names_gpu = !finding.model.empty() && !key.device.empty() && key.device != kCpuDevice;
  return DescribeLocation(key) + (names_gpu ? fmt::format(" ({})", ShortModel(finding.model)) : "");
}

std::string DescribeProblem(IncidentKind kind, const Finding& finding) {
  if (finding.fault) return finding.fault->what;
  if (finding.fabric) return finding.fabric->what;
  if (!IsAboutSeries(kind)) return std::string(DescribeKind(kind));
  if (const std::string fault = FaultName(kind, finding); !fault.empty())
    return fmt::format("{} found a {}", Label(finding.series.key), fault);
  return fmt::format("{} {}", Label(finding.series.key),
                     finding.gap ? DescribeGap(kind, finding) : std::string(DescribeKind(kind)));
}

std::string KindName(const Incident& incident) {
  const std::string fault = FaultName(incident.kind, *WorstFirst(incident).front());
  return fault.empty() ? std::string(ToString(incident.kind)) : fault;
}

std::string IncidentHeadline(const Incident& incident, const std::string& what) {
  const Finding& worst = *WorstFirst(incident).front();
  if (worst.fabric && !worst.fabric->place.empty()) return At(worst.fabric->place, what);
  const std::size_t hosts = HostsOf(incident).size();
  if (hosts > 1) {
    return At(fmt::format("{} and {}", worst.series.key.host,
                          Count(static_cast<std::int64_t>(hosts) - 1, "other host")),
              what);
  }
  const std::size_t more = CurrentFindings(incident).size() - 1;
  return At(DescribeLocation(worst),
            more == 0 ? what : fmt::format("{} (and {} more)", what, more));
}

std::vector<std::string> MainEvidenceLines(const Incident& incident) {
  const Finding& worst = *WorstFirst(incident).front();
  std::vector<std::string> lines{fmt::format("since {} UTC{}{}", FormatSeconds(Since(incident)),
                                             DescribeConfirmation(worst),
                                             DescribePeers(incident, worst))};
  for (std::string& line : DetailLines(worst)) lines.push_back(std::move(line));
  if (IsAboutSeries(incident.kind)) lines.push_back(Diagnose(incident).text);
  for (std::string& line : CommitLines(incident, worst)) lines.push_back(std::move(line));
  for (std::string& line : BisectionLines(incident)) lines.push_back(std::move(line));
  for (std::string& line : MainEventLines(incident)) lines.push_back(std::move(line));
  if (worst.closed && worst.closure == Closure::kWithdrawn)
    lines.emplace_back(WhyWithdrawn(incident));
  if (worst.ended && !worst.closed) {
    lines.push_back(fmt::format("{} no longer show this; it closes once a fresh one agrees",
                                OldResults(worst)));
  }
  if (!incident.resolved && IsHeldBack(incident)) {
    lines.emplace_back("only stored results show this, so it is announced once a fresh one does");
  }
  if (worst.relapses > 0 && worst.closed) {
    lines.push_back(fmt::format("it came and went ({})", Count(worst.relapses, "relapse")));
  } else if (worst.relapses > 0) {
    lines.push_back(
        fmt::format("it comes and goes ({}), so this stays open until it has been calm "
                    "for a while",
                    Count(worst.relapses, "relapse")));
  }
  return lines;
}

std::vector<std::string> OtherFindingLines(const Incident& incident) {
  std::vector<std::string> lines;
  const std::vector<const Finding*> findings = WorstFirst(incident);
  for (std::size_t i = 1; i < findings.size(); ++i) {
    const Finding& finding = *findings[i];
    // The title has named the place that these share.
    if (finding.fabric && finding.fabric->scope != FaultScope::kNic) continue;
    const bool same_place = DescribeLocation(finding) == DescribeLocation(*findings.front()) &&
                            IsAboutSeries(incident.kind);
    lines.push_back(
        At(same_place ? "" : DescribeLocation(finding), DescribeProblem(incident.kind, finding)));
    if (finding.closed && !incident.resolved) {
      lines.back() += fmt::format(" ({})", ToString(finding.closure));
    }
  }
  return lines;
}

const char* WhyWithdrawn(const Incident& incident) {
  if (incident.kind == Kind::kFabricFault) {
    return "further tests have traced it to another place, or the stored tests no longer show it";
  }
  if (IsAboutEvents(incident.kind)) {
    return "the stored events no longer show it, after a late result, an exclusion or new rules";
  }
  return incident.kind == Kind::kSlowerThanPeers
             ? "the device has not become faster, but its peers have changed and no longer show "
               "this"
             : "the stored runs no longer show it, after a late result, an exclusion, an undone "
               "import or new rules";
}

// The commit at which the finding's command shows the problem. Empty if that is not known, or if
// the commit is only a label.
std::string CommitToReproduce(const Incident& incident, const Finding& finding) {
  const std::vector<Bisection>& all = incident.bisections;
  if (const auto blame = std::find_if(all.rbegin(), all.rend(), BlamesCode); blame != all.rend()) {
    return blame->bad.hash;
  }
  if (finding.change) {
    const RunName& bad = finding.change->first_run_after;
    return bad.commit_facts && !bad.commit_facts->dirty ? bad.commit : "";
  }
  const auto commit =
      std::ranges::find(finding.differences, Difference::Source::kCommit, &Difference::source);
  const bool reads_checkout = std::ranges::count(finding.command, "--checkout") > 0;
  return reads_checkout && commit != finding.differences.end() ? commit->after : "";
}

std::string Title(const Incident& incident) {
  return IncidentHeadline(incident, DescribeProblem(incident.kind, *WorstFirst(incident).front()));
}

std::vector<std::pair<TimePoint, std::string>> Timeline(const Incident& incident) {
  const bool relapsed =
      std::ranges::min(CurrentFindings(incident), {}, &Finding::since)->relapses > 0;
  std::vector<std::pair<TimePoint, std::string>> events{
      {Since(incident), relapsed ? "began again" : "began"}, {incident.opened, "opened"}};
  if (incident.announced) events.emplace_back(*incident.announced, "announced");
  for (const Action& action : incident.actions) events.emplace_back(action.time, Sentence(action));
  if (incident.resolved) {
    const std::string ending = HowItEnded(incident);
    events.emplace_back(*incident.resolved, ending.empty() ? "resolved" : "resolved: " + ending);
  }
  std::ranges::stable_sort(events, {}, &std::pair<TimePoint, std::string>::first);
  return events;
}

std::string ReproduceCommand(const Incident& incident) {
  const Finding& worst = *WorstFirst(incident).front();
  const std::vector<std::string>& words = worst.command;
  const bool is_run = words.size() > 2 && words[0] == "benchwatch" && words[1] == "run";
  const ResultRules* rules = is_run ? FindResultRules(words[2]) : nullptr;
  const auto writes_file = [rules](const std::string& word) {
    return !rules->file_flag.empty() && word.starts_with(rules->file_flag);
  };
  const bool only_measures =
      rules != nullptr && rules->only_measures && std::ranges::none_of(words, writes_file);
  if (words.empty() || only_measures) return ShellLine(words);
  const std::string commit = CommitToReproduce(incident, worst);
  const std::string preparation =
      IsHash(commit) ? fmt::format("check out and build {}; the command is ", ShortCommit(commit))
                     : "";
  return fmt::format("# {}the sender's own, so read it first: {}", preparation,
                     Printable(ShellLine(words)));
}

}  // namespace benchwatch
