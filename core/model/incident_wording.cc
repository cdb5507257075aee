#include "core/model/incident_wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/base/units.h"
#include "core/model/diagnosis.h"
#include "core/model/result_rules.h"
#include "core/model/wording.h"

namespace benchwatch {
namespace {

using Kind = IncidentKind;

constexpr std::size_t kOthersInNotice = 5;

// "H200" for "NVIDIA H200".
std::string ShortModel(std::string model) {
  for (const std::string_view maker : {"NVIDIA ", "AMD Instinct ", "AMD "}) {
    if (model.starts_with(maker)) return model.erase(0, maker.size());
  }
  return model;
}

std::string DescribeGap(Kind kind, const Finding& finding) {
  const Gap& gap = *finding.gap;
  const double level = finding.closed ? gap.worst : gap.level;
  const std::string& unit = finding.series.unit;
  const std::string shift = DescribeShift(finding.series, gap.expected, level);
  if (kind == Kind::kSlowerThanPeers) {
    return fmt::format("is {} than its peers, {} against {}", shift, FormatValue(level),
                       FormatQuantity(gap.expected, unit));
  }
  return fmt::format("is {}, {} -> {}", shift, FormatValue(gap.expected),
                     FormatQuantity(level, unit));
}

std::string_view Fault(Kind kind) {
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
    default:
      return ToString(kind);
  }
}

std::string At(const std::string& where, const std::string& what) {
  return where.empty() ? what : fmt::format("{}: {}", where, what);
}

// `what` is said of the worst finding.
std::string Headline(const Incident& incident, const std::string& what) {
  const Finding& worst = *WorstFirst(incident).front();
  const std::size_t hosts = HostsOf(incident).size();
  if (hosts > 1) {
    return At(fmt::format("{} and {}", worst.series.key.host,
                          Count(static_cast<std::int64_t>(hosts) - 1, "other host")),
              what);
  }
  const std::size_t more = CurrentFindings(incident).size() - 1;
  return At(Whereabouts(worst), more == 0 ? what : fmt::format("{} (and {} more)", what, more));
}

std::string Certainty(const Finding& finding) {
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

std::string Company(const Incident& incident, const Finding& finding) {
  const auto& [compared, moved, spared] = finding.peers;
  if (compared == 0 || HostsOf(incident).size() > 1) return "";
  const std::string others = Count(compared, "other " + ShortModel(finding.model));
  if (incident.kind == Kind::kSlowerThanPeers) return "; compared with " + others;
  if (moved > 0) return fmt::format("; {} of {} moved too", moved, others);
  return fmt::format("; {} {} unchanged", others, compared == 1 ? "is" : "are");
}

const char* WhyWithdrawn(const Incident& incident) {
  return incident.kind == Kind::kSlowerThanPeers
             ? "the device has not become faster, but its peers have changed and no longer show "
               "this"
             : "the stored runs no longer show it, after a late result, an exclusion or new rules";
}

std::vector<std::string> MainEvidence(const Incident& incident) {
  const Finding& worst = *WorstFirst(incident).front();
  std::vector<std::string> lines{fmt::format("since {} UTC{}{}", FormatSeconds(Since(incident)),
                                             Certainty(worst), Company(incident, worst))};
  for (std::string& line : Split(worst.detail, "\n")) lines.push_back(std::move(line));
  if (IsAboutSeries(incident.kind)) lines.push_back(Diagnose(incident).text);
  if (worst.closed && worst.closure == Closure::kWithdrawn)
    lines.emplace_back(WhyWithdrawn(incident));
  if (worst.ended && !worst.closed) {
    lines.emplace_back("imported results no longer show this; it closes once a fresh one agrees");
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

std::vector<std::string> Others(const Incident& incident) {
  std::vector<std::string> lines;
  const std::vector<const Finding*> findings = WorstFirst(incident);
  for (std::size_t i = 1; i < findings.size(); ++i) {
    const Finding& finding = *findings[i];
    const bool same_place =
        Whereabouts(finding) == Whereabouts(*findings.front()) && IsAboutSeries(incident.kind);
    lines.push_back(At(same_place ? "" : Whereabouts(finding), Complaint(incident.kind, finding)));
    if (finding.closed && !incident.resolved) {
      lines.back() += fmt::format(" ({})", ToString(finding.closure));
    }
  }
  return lines;
}

NoticeText Resolution(const Incident& incident) {
  const Finding& worst = *WorstFirst(incident).front();
  const bool recovered = std::ranges::all_of(CurrentFindings(incident), [](const Finding* finding) {
    return finding->closure == Closure::kRecovered;
  });
  const bool withdrawn = worst.closure == Closure::kWithdrawn;
  // An incident that has reopened was announced again then.
  const TimePoint alerted = incident.announced.value_or(incident.opened);
  const std::string lasted =
      FormatRoughly(std::max(Duration(), incident.resolved.value_or(alerted) - alerted));
  const char* ending = withdrawn ? "withdrawn" : "closed";
  const std::string what =
      recovered && IsAboutSeries(incident.kind)
          ? Headline(incident, Label(worst.series.key) + " is back to normal") +
                fmt::format(", {} after the alert", lasted)
          : fmt::format("{} ({} after {})", Title(incident), recovered ? "over" : ending, lasted);
  NoticeText text{fmt::format("RESOLVED #{} {}", incident.id, what)};
  for (const Action& action : incident.actions) {
    if (action.kind != ActionKind::kAccept) continue;
    text.evidence.push_back(
        fmt::format("accepted by {}{}{}", action.who, action.why.empty() ? "" : ": ", action.why));
  }
  if (worst.closure == Closure::kRetired) text.evidence.emplace_back("the hardware was retired");
  if (withdrawn) text.evidence.emplace_back(WhyWithdrawn(incident));
  return text;
}

}  // namespace

std::string Whereabouts(const Finding& finding) {
  SeriesKey key = finding.series.key;
  if (finding.gpu_index) key.device = fmt::format("GPU {}", *finding.gpu_index);
  const bool names_gpu = !finding.model.empty() && !key.device.empty() && key.device != kCpuDevice;
  return Whereabouts(key) + (names_gpu ? fmt::format(" ({})", ShortModel(finding.model)) : "");
}

std::string Complaint(IncidentKind kind, const Finding& finding) {
  if (!IsAboutSeries(kind)) return std::string(Fault(kind));
  return fmt::format("{} {}", Label(finding.series.key),
                     finding.gap ? DescribeGap(kind, finding) : std::string(Fault(kind)));
}

std::string Title(const Incident& incident) {
  return Headline(incident, Complaint(incident.kind, *WorstFirst(incident).front()));
}

std::vector<std::string> EvidenceLines(const Incident& incident, std::size_t most_others) {
  return BodyLines({.evidence = MainEvidence(incident), .others = Others(incident)}, most_others);
}

std::vector<std::pair<TimePoint, std::string>> Timeline(const Incident& incident) {
  const bool relapsed =
      std::ranges::min(CurrentFindings(incident), {}, &Finding::since)->relapses > 0;
  std::vector<std::pair<TimePoint, std::string>> events{
      {Since(incident), relapsed ? "began again" : "began"}, {incident.opened, "opened"}};
  if (incident.announced) events.emplace_back(*incident.announced, "announced");
  for (const Action& action : incident.actions) events.emplace_back(action.time, Sentence(action));
  if (incident.resolved) events.emplace_back(*incident.resolved, "resolved");
  std::ranges::stable_sort(events, {}, &std::pair<TimePoint, std::string>::first);
  return events;
}

std::string ReproduceCommand(const Incident& incident) {
  const std::vector<std::string> words = WorstFirst(incident).front()->command;
  const bool is_run = words.size() > 2 && words[0] == "benchwatch" && words[1] == "run";
  const ResultRules* rules = is_run ? FindResultRules(words[2]) : nullptr;
  const bool only_measures = rules != nullptr && rules->only_measures &&
                             std::ranges::none_of(words, [](const std::string& word) {
                               return word.starts_with("--summary");
                             });
  if (words.empty() || only_measures) return ShellLine(words);
  return "# the sender's own, so read it first: " + Printable(ShellLine(words));
}

NoticeText TextOf(const Notice& notice) {
  const Incident& incident = notice.incident;
  if (notice.event == IncidentEvent::kTest) {
    return {.headline = "TEST benchwatch can reach this channel",
            .evidence = {"somebody ran benchwatch notify test; nothing is wrong"},
            .link = notice.link};
  }
  if (notice.event == IncidentEvent::kResolved) {
    NoticeText text = Resolution(incident);
    text.link = notice.link;
    return text;
  }
  const char* again = notice.event == IncidentEvent::kReopened ? "AGAIN" : "STILL OPEN";
  return {fmt::format("{} #{} {}", notice.event == IncidentEvent::kOpened ? "ALERT" : again,
                      incident.id, Title(incident)),
          MainEvidence(incident), Others(incident), ReproduceCommand(incident), notice.link};
}

std::vector<std::string> BodyLines(const NoticeText& text, std::size_t most_others) {
  std::vector<std::string> lines = text.evidence;
  const std::size_t listed = std::min(most_others, text.others.size());
  for (std::size_t i = 0; i < listed; ++i) lines.push_back("also " + text.others[i]);
  if (text.others.size() > listed)
    lines.push_back(fmt::format("and {} more", text.others.size() - listed));
  return lines;
}

std::vector<std::string> NoticeLines(const Notice& notice) {
  const NoticeText text = TextOf(notice);
  std::vector<std::string> lines = BodyLines(text, kOthersInNotice);
  lines.insert(lines.begin(), text.headline);
  if (!text.link.empty()) lines.push_back(text.link);
  if (!text.command.empty()) lines.push_back("reproduce: " + text.command);
  return lines;
}

}  // namespace benchwatch
