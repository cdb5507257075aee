#include "core/qualify/judge.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <map>
#include <set>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/hardware/device_link.h"
#include "core/model/wording/series_names.h"
#include "core/qualify/checks.h"

namespace benchwatch {
namespace {

constexpr int kMostGpus = 1024;
// More peers would only take longer.
constexpr std::size_t kMostPeerCards = 400;

Verdict GravestOf(const CardFindings& findings) {
  Verdict gravest = Verdict::kPass;
  for (const auto& reason : findings.reasons) gravest = std::max(gravest, reason.verdict);
  return gravest;
}

bool HasDeepCheck(const TestedCard& card) {
  return std::ranges::any_of(card.series, [](const CardSeries& series) {
    return series.rules().is_deep_check && series.latest_ok != nullptr;
  });
}

// An export has the results of cards that have been taken out.
bool IsRetired(const TestedCard& card) {
  return !card.series.empty() && std::ranges::all_of(card.series, [](const CardSeries& series) {
    return series.runs.back()->decisions.Has(Decision::kRetire);
  });
}

// A device is not its own peer, even if it has moved to another host.
bool IsSameDevice(const TestedCard& a, const TestedCard& b) {
  constexpr std::size_t kUniqueIdLength = 40;
  return a.id == b.id && (a.host == b.host || a.id.size() >= kUniqueIdLength);
}

void AddRows(const TestedCard& card, const CardFindings& findings,
             std::vector<CheckVerdict>& rows) {
  for (const CardSeries& series : card.series) {
    if (series.key.benchmark == kProbeBenchmark) continue;
    CheckVerdict& row = rows.emplace_back(CheckVerdict{.name = NameOfCheck(card, series)});
    row.result = series.latest_ok != nullptr ? FormatQuantity(series.level, series.unit())
                                             : ToString(series.runs.back()->outcome);
    if (const auto found = findings.rows.find(&series); found != findings.rows.end()) {
      row.compared = Join(found->second.compared, "; ");
      row.verdict = found->second.verdict;
    }
  }
}

// A CPU has no specification to be held against, so the deep checks are enough for it to pass.
void RequireJudgedSpeed(const TestedCard& card, CardFindings& findings) {
  if (findings.has_judged_speed || GravestOf(findings) != Verdict::kPass) return;
  const bool has_results = std::ranges::any_of(
      card.series, [](const CardSeries& series) { return series.latest_ok != nullptr; });
  if (!has_results) {
    findings.reasons.insert(findings.reasons.begin(),
                            {Verdict::kUnknown, "it has no result that can be judged",
                             "Run `benchwatch qualify` on its machine."});
  } else if (card.id == kCpuDevice && HasDeepCheck(card)) {
    findings.Add(Verdict::kPass,
                 "its answers are right, but it had no peer or rule to compare its speed with");
  } else {
    findings.reasons.insert(
        findings.reasons.begin(),
        {Verdict::kUnknown,
         fmt::format("its speed was not judged: its results give no {}, and there is no like "
                     "sibling, peer or rule",
                     card.model.empty() ? "model" : "specification"),
         "Give the results of like machines with --peers, or limits with --config."});
  }
}

void Conclude(CardFindings findings, DeviceVerdict& device) {
  constexpr std::array kBasisNames{"known answers", "specification", kSiblingsBasis, kPeersBasis,
                                   kRulesBasis};
  std::ranges::stable_sort(findings.reasons, std::greater(), &CardFindings::Reason::verdict);
  device.verdict = GravestOf(findings);
  if (device.verdict != Verdict::kPass) device.next_step = findings.reasons.front().next_step;
  for (const auto& reason : findings.reasons) {
    if (std::ranges::count(device.reasons, reason.text) == 0) device.reasons.push_back(reason.text);
  }
  for (const Basis basis : findings.bases) {
    device.judged_against.emplace_back(kBasisNames.at(static_cast<std::size_t>(basis)));
  }
}

// The ends that have the most bad links. One bad card also spoils the work of a whole group, so a
// group's fault goes to any of its cards that has failed a check of its own.
std::vector<std::string> EndsToBlame(std::vector<std::string> ends,
                                     const std::map<std::string, int>& bad_links,
                                     const std::set<std::string>& failed_alone) {
  const auto has_failed = [&](const std::string& end) { return failed_alone.contains(end); };
  if (ends.size() > 2 && std::ranges::any_of(ends, has_failed))
    std::erase_if(ends, [&](const std::string& end) { return !has_failed(end); });
  int most = 0;
  for (const std::string& end : ends) most = std::max(most, bad_links.at(end));
  std::erase_if(ends, [&](const std::string& end) { return bad_links.at(end) < most; });
  return ends;
}

// For a group of cards that has failed, when nothing points to one of them.
void AdviseNarrowingDown(CardFindings& findings) {
  for (CardFindings::Reason& reason : findings.reasons) {
    if (reason.verdict != Verdict::kFail) continue;
    reason.next_step =
        "Take the machine out of service, but replace no card yet: any one of these cards, or a "
        "link between them, may be the cause. Run the same job on fewer GPUs to find it.";
  }
}

// Judges the cards of one host.
class HostJudge {
 public:
  // `strangers` are the devices that may be peers.
  HostJudge(std::span<const TestedCard> cards, const std::vector<const TestedCard*>& strangers,
            const std::map<SeriesKey, SeriesRule>& rules)
      : cards_(cards) {
    for (const TestedCard& card : cards) {
      const LikeCards others = LikeCardsOf(card, strangers);
      CardFindings& findings = findings_[card.id];
      JudgeOutcomes(card, others, findings);
      if (card.id != kCpuDevice && !card.is_link()) {
        JudgeHardware(card, others, findings);
        JudgePcie(card, others, findings);
      }
      JudgeSpeed(card, others, rules, findings);
    }
    ForgiveTopology();
    BlameEndsOfLinks();
  }

  HostVerdict Finish(std::optional<int> gpus, const std::vector<Device>& expected) {
    HostVerdict host{.host = cards_.front().host};
    const bool has_gpu = std::ranges::any_of(cards_, &TestedCard::is_gpu);
    for (const TestedCard& card : cards_) {
      CardFindings& findings = findings_[card.id];
      const bool says_nothing = GravestOf(findings) == Verdict::kPass && !findings.has_judged_speed;
      if (card.is_link() || (has_gpu && !card.is_gpu() && says_nothing)) continue;
      RequireJudgedSpeed(card, findings);
      host.devices.push_back(VerdictOf(card));
    }
    NoteWeakComparisons(host);
    CountGpus(gpus, expected, host);
    if (std::ranges::none_of(cards_, HasDeepCheck)) {
      host.notes.emplace_back(
          "No deep check ran, so a fault in the memory, in one compute unit or "
          "under a lasting load would not show.");
    }
    if (!has_gpu) host.notes.emplace_back("No GPU was found, so only the host was checked.");
    const auto gravest = std::ranges::max_element(host.devices, {}, &DeviceVerdict::verdict);
    if (gravest != host.devices.end()) host.verdict = gravest->verdict;
    return host;
  }

 private:
  [[nodiscard]] LikeCards LikeCardsOf(const TestedCard& card,
                                      const std::vector<const TestedCard*>& strangers) const {
    const auto is_like = [&card](const TestedCard& other) {
      return other.model == card.model &&
             (!card.model.empty() || (card.is_gpu() && other.is_gpu())) &&
             other.is_link() == card.is_link() &&
             other.Fact("partition") == card.Fact("partition") && !IsSameDevice(card, other);
    };
    LikeCards others;
    for (const TestedCard& other : cards_) {
      if (is_like(other)) others.siblings.push_back(&other);
    }
    for (const TestedCard* other : strangers) {
      if (others.peers.size() < kMostPeerCards && is_like(*other)) others.peers.push_back(other);
    }
    return others;
  }

  // How many of the links that `is_counted` selects each card is an end of, and how many there are.
  template <typename Select>
  std::pair<std::map<std::string, int>, int> CountLinks(const Select& is_counted) {
    std::map<std::string, int> by_end;
    int links = 0;
    for (const TestedCard& link : cards_) {
      if (!link.is_link() || !is_counted(findings_[link.id])) continue;
      ++links;
      for (const std::string& end : DeviceLink::Parse(link.id).ends) ++by_end[end];
    }
    return {by_end, links};
  }

  // In some machines, pairs of GPUs are joined by different numbers of links. The slower pairs then
  // take in every card, whereas those that a fault slows down have a card in common.
  void ForgiveTopology() {
    const auto is_slow = [](const CardFindings::Reason& reason) { return reason.is_about_speed; };
    const auto slow = CountLinks([&](const CardFindings& findings) {
      return std::ranges::any_of(findings.reasons, is_slow);
    });
    const auto all = CountLinks([](const CardFindings& /*findings*/) { return true; });
    const bool share_a_card = std::ranges::any_of(
        slow.first, [&slow](const auto& end) { return end.second == slow.second; });
    if (share_a_card || slow.first.size() < all.first.size()) return;
    for (const TestedCard& link : cards_) {
      CardFindings& findings = findings_[link.id];
      if (link.is_link() && std::erase_if(findings.reasons, is_slow) > 0) findings.rows.clear();
    }
  }

  // One bad card spoils its links to all the others, so a link's reasons go to the end that has
  // more such links.
  void BlameEndsOfLinks() {
    std::map<std::string, int> bad_links = CountLinks([](const CardFindings& findings) {
                                             return GravestOf(findings) != Verdict::kPass;
                                           }).first;
    std::set<std::string> failed_alone;
    for (const TestedCard& card : cards_) {
      if (GravestOf(findings_[card.id]) == Verdict::kFail) failed_alone.insert(card.id);
    }
    for (const TestedCard& link : cards_) {
      if (!link.is_link()) continue;
      CardFindings& findings = findings_[link.id];
      const std::vector<std::string> ends = DeviceLink::Parse(link.id).ends;
      const bool is_fine = GravestOf(findings) == Verdict::kPass;
      const std::vector<std::string> blamed = is_fine ? std::vector<std::string>(1, ends.front())
                                                      : EndsToBlame(ends, bad_links, failed_alone);
      if (ends.size() > 2 && blamed.size() == ends.size()) AdviseNarrowingDown(findings);
      for (const std::string& end : blamed) {
        CardFindings& own = findings_[end];
        own.reasons.insert(own.reasons.end(), findings.reasons.begin(), findings.reasons.end());
        own.bases.insert(findings.bases.begin(), findings.bases.end());
        AddRows(link, findings, link_rows_[end]);
      }
    }
  }

  void NoteWeakComparisons(HostVerdict& host) {
    std::vector<std::string> alone;
    bool has_guessed_model = false;
    for (const TestedCard& card : cards_) {
      if (!card.is_gpu()) continue;
      const CardFindings& findings = findings_[card.id];
      if (findings.has_compared_speed) {
        has_guessed_model = has_guessed_model ||
                            (card.model.empty() && (findings.bases.contains(Basis::kSiblings) ||
                                                    findings.bases.contains(Basis::kPeers)));
      } else if (GravestOf(findings) == Verdict::kPass) {
        alone.push_back(ShortDevice(card.id));
      }
    }
    if (has_guessed_model) {
      host.notes.emplace_back("The cards whose results name no model were taken to be alike.");
    }
    if (alone.empty()) return;
    host.notes.push_back(
        fmt::format("The compute speed of {} was not judged, since there is no like sibling, peer "
                    "or rule; give --peers or --config.",
                    Join(alone, ", ")));
  }

  DeviceVerdict VerdictOf(const TestedCard& card) {
    DeviceVerdict device{.device = card.id,
                         .model = card.model,
                         .environment = card.environment,
                         .readings = card.readings};
    device.readings.erase(kExpectedGpus);
    AddRows(card, findings_[card.id], device.checks);
    std::ranges::copy(link_rows_[card.id], std::back_inserter(device.checks));
    Conclude(findings_[card.id], device);
    return device;
  }

  void CountGpus(std::optional<int> gpus, const std::vector<Device>& expected,
                 HostVerdict& host) const {
    std::set<std::string> found;
    std::optional<double> recorded;
    for (const TestedCard& card : cards_) {
      for (const CardSeries& series : card.series) {
        recorded = std::max(recorded, ReadingOf(*series.runs.back(), kExpectedGpus));
      }
      if (!card.is_gpu() || card.id == kUnknownGpus) continue;
      const bool shares_slot = !card.Fact("partition").empty() && !card.Fact("pci_address").empty();
      found.insert(shares_slot ? card.Fact("pci_address") : card.id);
    }
    if (!gpus && recorded) gpus = static_cast<int>(std::clamp<double>(*recorded, 0, kMostGpus));
    if (!gpus && !expected.empty()) gpus = CountCards(expected);
    const auto count = static_cast<int>(found.size());
    if (!gpus && count > 0) {
      host.notes.emplace_back(
          "Nothing says how many cards to expect; give the number with --gpus.");
    }
    if (gpus && count > *gpus) {
      host.notes.push_back(
          fmt::format("There are {}, where {} were expected.", Count(count, "GPU"), *gpus));
    }
    if (gpus > count) host.devices.push_back(MissingGpus(count, *gpus, expected));
  }

  [[nodiscard]] DeviceVerdict MissingGpus(int found, int wanted,
                                          const std::vector<Device>& expected) const {
    DeviceVerdict missing{
        .device = "missing",
        .verdict = Verdict::kFail,
        .reasons = {fmt::format("{} missing: found {} of the {} expected",
                                wanted - found == 1 ? "a GPU is" : "GPUs are", found, wanted)},
        .next_step =
            "Look for the card with lspci and in the kernel log; power the machine off, "
            "and reseat it. If it was taken out on purpose, give the number with --gpus."};
    for (const Device& gpu : expected) {
      const bool is_here = std::ranges::any_of(cards_, [&gpu](const TestedCard& card) {
        return card.id == gpu.id ||
               (!gpu.pci_address.empty() && card.Fact("pci_address") == gpu.pci_address);
      });
      if (is_here) continue;
      missing.reasons.push_back(fmt::format("the daemon last knew {}{}{}", ShortDevice(gpu.id),
                                            gpu.pci_address.empty() ? "" : " at ",
                                            gpu.pci_address));
    }
    return missing;
  }

  std::span<const TestedCard> cards_;
  std::map<std::string, CardFindings> findings_;
  std::map<std::string, std::vector<CheckVerdict>> link_rows_;
};

void AddTimes(std::span<const TestedCard> cards, HostVerdict& host) {
  for (const TestedCard& card : cards) {
    for (const CardSeries& series : card.series) {
      for (const Measurement* run : series.runs) {
        if (!run->time) continue;
        host.began = host.ended ? std::min(host.began, *run->time) : *run->time;
        host.ended = std::max(host.ended, run->time);
      }
    }
  }
}

}  // namespace

std::vector<HostVerdict> Qualify(std::span<const Measurement> results, const References& references,
                                 std::optional<int> gpus) {
  std::vector<TestedCard> cards = SortIntoCards(results);
  std::erase_if(cards, IsRetired);
  std::set<std::pair<std::string, std::string>> judged;
  for (const TestedCard& card : cards) judged.emplace(card.host, card.id);
  std::vector<TestedCard> peers = SortIntoCards(references.peers);
  std::erase_if(peers, [&judged](const TestedCard& peer) {
    return judged.contains({peer.host, peer.id});
  });
  std::map<SeriesKey, SeriesRule> rules;
  for (const SeriesRule& rule : references.rules) rules[rule.key] = rule;

  std::vector<HostVerdict> verdicts;
  for (auto next = cards.begin(); next != cards.end();) {
    const std::string& host = next->host;
    const auto own = std::ranges::equal_range(cards, host, {}, &TestedCard::host);
    next = own.end();
    std::vector<const TestedCard*> strangers;
    for (const TestedCard& card : cards) {
      // Cards without a model are taken to be alike only in one host, or if given as peers.
      if (card.host != host && !card.model.empty()) strangers.push_back(&card);
    }
    for (const TestedCard& peer : peers) strangers.push_back(&peer);
    const auto expected = std::ranges::find(references.expected, host, &ExpectedGpus::host);
    const std::span<const TestedCard> own_cards(own.begin(), own.end());
    verdicts.push_back(HostJudge(own_cards, strangers, rules)
                           .Finish(gpus, expected == references.expected.end()
                                             ? std::vector<Device>()
                                             : expected->gpus));
    AddTimes(own_cards, verdicts.back());
  }
  return verdicts;
}

std::vector<SeriesRule> RulesFor(std::span<const Measurement> results, const Rules& rules,
                                 const std::map<std::string, TextMap>& labels) {
  const auto if_finite = [](double limit) {
    return std::isfinite(limit) ? std::optional(limit) : std::nullopt;
  };
  std::vector<SeriesRule> found;
  for (const TestedCard& card : SortIntoCards(results)) {
    for (const CardSeries& series : card.series) {
      if (series.latest_ok == nullptr) continue;
      const auto host = labels.find(series.key.host);
      const DetectorSettings settings =
          rules.For({.key = series.key, .unit = series.unit()}, card.model,
                    host == labels.end() ? TextMap() : host->second);
      found.push_back({series.key, series.unit(), if_finite(settings.at_least),
                       if_finite(settings.at_most), settings.min_change_percent});
    }
  }
  return found;
}

std::vector<Measurement> UnusableDeviceResults(const std::vector<Device>& devices,
                                               const std::string& host) {
  std::vector<Measurement> results;
  for (const Device& device : devices) {
    if (device.usable()) continue;
    // A driver that lists other cards of the same make works, so it has lost this one.
    const std::string make = device.model.substr(0, device.model.find(' '));
    const bool is_lost =
        device.problem.starts_with("its driver does not list it") &&
        std::ranges::any_of(devices, [&make](const Device& other) {
          return other.is_gpu() && other.usable() && (other.backend == "hip") == (make == "AMD");
        });
    Measurement& result = results.emplace_back(
        UnfinishedResult(std::string(kProbeBenchmark), device, host, device.problem));
    result.outcome = is_lost ? Outcome::kFailed : Outcome::kSkipped;
  }
  return results;
}

Measurement UnfinishedResult(const std::string& job, const Device& device, const std::string& host,
                             const std::string& cause) {
  Measurement result{.key = {.benchmark = job, .host = host, .device = device.id},
                     .outcome = Outcome::kDisturbed,
                     .detail = cause};
  DescribeDevices({&result, 1}, {device});
  return result;
}

void DescribeDevices(std::span<Measurement> results, const std::vector<Device>& devices) {
  for (Measurement& result : results) {
    const auto device = std::ranges::find(devices, result.key.device, &Device::id);
    if (device == devices.end()) continue;
    for (const auto& [name, value] : TextMap{{device->is_gpu() ? "gpu" : "cpu", device->model},
                                             {"pci_address", device->pci_address},
                                             {"serial", device->serial}}) {
      if (!value.empty()) result.environment.emplace(name, value);
    }
  }
}

int CountCards(const std::vector<Device>& devices) {
  std::set<std::string> cards;
  for (const Device& device : devices) {
    if (!device.is_gpu() || device.id == kUnknownGpus) continue;
    cards.insert(device.pci_address.empty() ? device.id : device.pci_address);
  }
  return static_cast<int>(cards.size());
}

void AddDoubt(HostVerdict& host, const Problem& problem) {
  host.verdict = std::max(host.verdict, Verdict::kUnknown);
  host.devices.push_back(
      {.device = kWholeMachine, .reasons = {problem.cause}, .next_step = problem.remedy});
}

}  // namespace benchwatch
