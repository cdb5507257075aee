#include "core/model/wording.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/base/units.h"

namespace benchwatch {
namespace {

constexpr std::size_t kListedFindings = 10;

std::string Take(TextMap& params, const std::string& name) {
  const auto node = params.extract(name);
  return node ? node.mapped() : "";
}

// Takes the params of a built-in job that speak for themselves.
std::vector<std::string> TakeBuiltInWords(TextMap& params) {
  Take(params, "method");
  std::vector<std::string> words;
  for (const char* name : {"path", "size", "type", "machine", "variant"})
    words.push_back(Take(params, name));
  if (params.contains("m") && params.contains("n") && params.contains("k") &&
      params["m"] == params["n"] && params["m"] == params["k"]) {
    for (const char* same : {"n", "k"}) Take(params, same);
    words.push_back(Take(params, "m"));
  }
  std::erase(words, "");
  return words;
}

bool IsBuiltIn(const SeriesKey& key) {
  return key.params.contains("method") && ParseInteger(key.params.at("method")) &&
         (key.benchmark == "transfer" || key.benchmark == "gemm" ||
          key.benchmark == "launch-latency" || key.benchmark == "shortest-distance");
}

double Loss(const Finding& finding) {
  if (!finding.change) return 0;
  return std::abs(PercentChange(finding.baseline, finding.change->after).value_or(100));
}

std::string Complaint(IncidentKind kind, const Finding& finding) {
  if (finding.change) {
    return "is " + DescribeShift(finding.series, finding.baseline, finding.change->after);
  }
  return kind == IncidentKind::kWrongAnswer ? "gave a wrong answer" : "keeps failing";
}

const Finding& Worst(const Incident& incident) {
  return *std::ranges::max_element(incident.findings, {}, Loss);
}

// The worst series of an incident, with `what` is to be said of it.
std::string Headline(const Incident& incident, std::string_view what) {
  const SeriesKey& key = Worst(incident).series.key;
  const std::string where = Whereabouts(key);
  std::string text = fmt::format("{}{}{} {}", where, where.empty() ? "" : ": ", Label(key), what);
  if (incident.findings.size() > 1) {
    text += fmt::format(" (and {} more)", incident.findings.size() - 1);
  }
  return text;
}

std::string Evidence(const Finding& finding) {
  std::vector<std::string> parts;
  if (const auto& change = finding.change) {
    parts.push_back(fmt::format("{} -> {}", FormatValue(finding.baseline),
                                FormatQuantity(change->after, finding.series.unit)));
  }
  parts.push_back(fmt::format("since {} UTC", FormatSeconds(finding.since)));
  if (const auto& change = finding.change) {
    parts.push_back("seen in " + Count(change->detected_at - change->index + 1, "run"));
  }
  if (finding.last_good_commit != finding.first_bad_commit && !finding.last_good_commit.empty() &&
      !finding.first_bad_commit.empty()) {
    parts.push_back(
        fmt::format("commits {}..{}", finding.last_good_commit, finding.first_bad_commit));
  }
  return Join(parts, ", ") + (finding.detail.empty() ? "" : ": " + finding.detail);
}

}  // namespace

std::string Label(const SeriesKey& key) {
  TextMap params = key.params;
  const bool built_in = IsBuiltIn(key);
  std::vector<std::string> words = built_in ? TakeBuiltInWords(params) : std::vector<std::string>();
  words.insert(words.begin(), key.benchmark);
  for (const auto& [name, value] : params) words.push_back(fmt::format("{}={}", name, value));
  if (key.metric != "time" && !built_in) words.push_back(fmt::format("({})", key.metric));
  if (!key.branch.empty()) words.push_back("on " + key.branch);
  return Join(words, " ");
}

std::string ShortDevice(const std::string& device) {
  constexpr std::size_t kUniqueIdLength = 40;
  if (!device.starts_with("GPU-")) return device;
  std::vector<std::string> ends = Split(device, ">");
  for (std::string& end : ends) {
    if (end.size() == kUniqueIdLength) end.resize(12);
  }
  return Join(ends, ">");
}

std::string DescribeDevice(const Device& device) {
  std::vector<std::string> facts;
  if (!device.model.empty()) facts.push_back(device.model);
  if (device.memory_bytes > 0) {
    facts.push_back(fmt::format("{:.0f} GiB", static_cast<double>(device.memory_bytes) / 0x1p30));
  }
  if (!device.usable()) facts.push_back("NOT MEASURED: " + device.problem);
  return ShortDevice(device.id) + (facts.empty() ? "" : ": " + Join(facts, ", "));
}

std::string Whereabouts(const SeriesKey& key) {
  return std::string(Trim(fmt::format("{} {}", key.host, ShortDevice(key.device))));
}

std::string DescribeShift(const Series& series, double before, double after) {
  const bool worse = (after > before) == (series.better == Better::kLower);
  const bool is_speed =
      series.better == Better::kLower
          ? IsTimeUnit(series.unit) || (series.unit.empty() && series.key.metric == "time")
          : IsRateUnit(series.unit);
  const char* speed_word = worse ? "slower" : "faster";
  const char* other_word = worse ? "worse" : "better";
  const auto percent = PercentChange(before, after);
  return (percent ? FormatPercent(*percent) + " " : "") + (is_speed ? speed_word : other_word);
}

std::string Title(const Incident& incident) {
  if (incident.kind == IncidentKind::kUnmeasuredGpu)
    return incident.host + ": a GPU cannot be measured";
  if (incident.findings.empty()) {
    return fmt::format("{}: {}", incident.host, ToString(incident.kind));
  }
  return Headline(incident, Complaint(incident.kind, Worst(incident)));
}

std::vector<std::string> EvidenceLines(const Incident& incident) {
  if (incident.findings.empty()) return Split(incident.detail, "\n");
  if (incident.findings.size() == 1) return {Evidence(incident.findings.front())};
  std::vector<std::string> lines;
  for (const Finding& finding : incident.findings) {
    if (lines.size() == kListedFindings) {
      lines.push_back(fmt::format("and {} more", incident.findings.size() - kListedFindings));
      break;
    }
    const SeriesKey& key = finding.series.key;
    const bool recovered_early = finding.recovered && !incident.resolved;
    lines.emplace_back(Trim(fmt::format("{} {}: {}{}", ShortDevice(key.device), Label(key),
                                        Evidence(finding), recovered_early ? " (recovered)" : "")));
  }
  return lines;
}

std::vector<std::string> NoticeLines(const Notice& notice) {
  const Incident& incident = notice.incident;
  if (notice.event == IncidentEvent::kResolved) {
    const Duration lasted = incident.resolved.value_or(incident.opened) - incident.opened;
    return {fmt::format("RESOLVED #{} {}, after {}", incident.id,
                        incident.findings.empty() ? incident.host + ": every GPU can be measured"
                                                  : Headline(incident, "is back to normal"),
                        FormatRoughly(lasted))};
  }
  std::vector<std::string> lines = EvidenceLines(incident);
  lines.insert(lines.begin(), fmt::format("ALERT #{} {}", incident.id, Title(incident)));
  return lines;
}

}  // namespace benchwatch
