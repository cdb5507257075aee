#include "core/model/wording/notice_wording.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/model/wording/series_names.h"

namespace benchwatch {
namespace {

constexpr std::size_t kOthersInNotice = 5;

NoticeText ResolvedNotice(const Incident& incident, const std::string& link) {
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
          ? IncidentHeadline(incident, Label(worst.series.key) + " is back to normal") +
                fmt::format(", {} after the alert", lasted)
          : fmt::format("{} ({} after {})", Title(incident), recovered ? "over" : ending, lasted);
  NoticeText text{.headline = fmt::format("RESOLVED #{} {}", incident.id, what), .link = link};
  for (const Action& action : incident.actions) {
    if (action.kind != ActionKind::kAccept) continue;
    text.evidence.push_back(
        fmt::format("accepted by {}{}{}", action.who, action.why.empty() ? "" : ": ", action.why));
  }
  // The last line of a fault's detail says how it ended.
  if (worst.fault && recovered) text.evidence.push_back(Split(worst.detail, "\n").back());
  if (worst.closure == Closure::kRetired) {
    text.evidence.emplace_back(
        IsAboutSeries(incident.kind)
            ? "the hardware was retired, or the series was retired or deleted"
            : "the hardware was retired");
  }
  if (withdrawn) text.evidence.emplace_back(WhyWithdrawn(incident));
  return text;
}

}  // namespace

NoticeText TextOf(const Notice& notice) {
  const Incident& incident = notice.incident;
  if (notice.event == IncidentEvent::kTest) {
    return {.headline = "TEST benchwatch can reach this channel",
            .evidence = {"somebody ran benchwatch notify test; nothing is wrong"},
            .link = notice.link};
  }
  if (notice.event == IncidentEvent::kResolved) return ResolvedNotice(incident, notice.link);
  const char* again = notice.event == IncidentEvent::kReopened ? "AGAIN" : "STILL OPEN";
  if (notice.event == IncidentEvent::kUpdated) again = "UPDATE";
  return {fmt::format("{} #{} {}", notice.event == IncidentEvent::kOpened ? "ALERT" : again,
                      incident.id, Title(incident)),
          MainEvidenceLines(incident), OtherFindingLines(incident), ReproduceCommand(incident),
          notice.link};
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

std::vector<std::string> EvidenceLines(const Incident& incident, std::size_t most_others) {
  return BodyLines({.evidence = MainEvidenceLines(incident), .others = OtherFindingLines(incident)},
                   most_others);
}

}  // namespace benchwatch
