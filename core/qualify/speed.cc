#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "core/analysis/statistics.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/hardware/throttling.h"
#include "core/model/host.h"
#include "core/qualify/checks.h"

namespace benchwatch {
namespace {

// All losses and spreads here are logarithms of ratios.
double LogOfPercent(double percent) { return std::log1p(percent / 100); }

// No healthy card is this much slower than a sibling, in work that stays on the card.
constexpr double kGrossPercent = 20;

// The same series on like devices.
struct LikeLevels {
  std::vector<double> logarithms;  // Of their levels, in the unit of the series that is judged.
  std::vector<double> noises;
  std::set<std::string> hosts;
  bool have_other_software = false;

  [[nodiscard]] std::size_t size() const { return logarithms.size(); }
};

Variation VariationOf(const TestedCard& card, const CardSeries& series) {
  if (card.id == kCpuDevice) return Variation::kHost;
  if (card.is_link())
    return card.Fact("link").starts_with("pcie") ? Variation::kHost : Variation::kChip;
  const auto declared = series.rules().variation;
  if (declared != nullptr && declared(series.key.params) != Variation::kNone) {
    return declared(series.key.params);
  }
  const double reasons = ReadingOf(*series.latest_ok, "throttle_reasons").value_or(0);
  return ThrottlingOf(reasons).power_cap ? Variation::kChip : Variation::kNone;
}

bool HaveSameSoftware(const Measurement& a, const Measurement& b) {
  return std::ranges::all_of(
      std::array{"driver", "runtime", "blas", "nccl", "rccl"}, [&](const char* name) {
        return !a.environment.contains(name) || !b.environment.contains(name) ||
               a.environment.at(name) == b.environment.at(name);
      });
}

// A card whose slot is slower than another's is not like that one in copies to the host.
bool HasSlowerSlot(const TestedCard& card, const Measurement& other) {
  return std::ranges::any_of(std::array{"pcie_width", "pcie_generation"}, [&](const char* name) {
    const auto most = card.Reading(std::string("max_") + name);
    return most && most < ReadingOf(other, name);
  });
}

// Those with the same software are used alone, if there are enough of them.
LikeLevels LevelsLike(const TestedCard& card, const CardSeries& series,
                      const std::vector<const TestedCard*>& others) {
  LikeLevels all;
  LikeLevels same_software;
  for (const TestedCard* other : others) {
    const auto like = std::ranges::find(other->series, series.group, &CardSeries::group);
    if (like == other->series.end() || like->level <= 0) continue;
    const auto factor = ConversionFactor(like->unit(), series.unit());
    if (!factor || (series.FillsHostLink() && HasSlowerSlot(card, *like->latest_ok))) continue;
    const auto add_to = [&](LikeLevels& levels) {
      levels.logarithms.push_back(std::log(like->level * *factor));
      levels.noises.push_back(like->noise);
      levels.hosts.insert(other->host);
    };
    add_to(all);
    if (HaveSameSoftware(*series.latest_ok, *like->latest_ok)) add_to(same_software);
  }
  all.have_other_software = same_software.size() < all.size();
  return same_software.size() >= 3 ? same_software : all;
}

// The standard deviation of the healthy ones. The median deviation of a few values is often far too
// small by chance, so it serves only to leave out those that are clearly faulty.
double SpreadOf(const LikeLevels& levels) {
  if (levels.size() < 2) return 0;
  std::vector<double> healthy = levels.logarithms;
  const double middle = Median(healthy);
  const double furthest = std::max(6 * ScaledMad(healthy), LogOfPercent(1.5));
  std::erase_if(healthy, [&](double value) { return std::abs(value - middle) > furthest; });
  return healthy.size() < 2 ? 0 : StandardDeviation(healthy);
}

// The smallest loss that is a fault, in percent. A few devices may agree by chance far better than
// their model does, so they show only a larger loss.
double LeastFaultPercent(Variation variation, std::size_t devices, Basis basis, bool is_steady) {
  constexpr std::array kOnChip{12.0, 6.0, 3.0, 2.0, 1.0};
  constexpr std::array kAtPowerLimit{20.0, 15.0, 12.0, 10.0, 8.0, 7.0, 6.0, 5.0};
  if (variation == Variation::kNone) return kOnChip.at(std::min(devices, kOnChip.size()) - 1);
  if (variation == Variation::kChip) {
    return kAtPowerLimit.at(std::min(devices, kAtPowerLimit.size()) - 1);
  }
  if (is_steady && devices >= 3) return 25;
  // Host copies of healthy H100 cards in different virtual machines differ by 90%.
  if (basis == Basis::kPeers && devices < 4) return 120;
  return devices < 4 ? 60 : 45;
}

// Compares one series with the same on like devices.
class SpeedComparison {
 public:
  SpeedComparison(const TestedCard& card, const CardSeries& series, double min_change_percent)
      : card_(card),
        series_(series),
        variation_(VariationOf(card, series)),
        min_change_percent_(min_change_percent) {}

  // The spread is taken to be at least `known_spread`.
  void Judge(const LikeLevels& others, Basis basis, double known_spread, CardFindings& findings) {
    if (others.size() == 0) return;
    double expected = Median(others.logarithms);
    const double tolerance = Tolerance(others, basis, std::max(SpreadOf(others), known_spread));
    const char* noun = basis == Basis::kPeers ? "peer" : "sibling";
    std::string whom = Count(std::ssize(others), noun);
    bool is_slow = Loss(series_.level, expected) > tolerance;
    // If most cards of a machine are slow, their median is too. No fault makes a card faster.
    const double best = series_.better == Better::kLower ? std::ranges::min(others.logarithms)
                                                         : std::ranges::max(others.logarithms);
    const double gross = std::max({LogOfPercent(kGrossPercent), LogOfPercent(min_change_percent_),
                                   6 * NoiseAmong(others), 6 * known_spread});
    if (!is_slow && basis == Basis::kSiblings && variation_ == Variation::kNone &&
        Loss(series_.level, best) > gross) {
      is_slow = true;
      expected = best;
      whom = "the best sibling";
    }
    const std::string figure = FormatQuantity(std::exp(expected), series_.unit());
    Verdict verdict = Verdict::kPass;
    if (is_slow) {
      verdict = Verdict::kFail;
      Report(verdict,
             fmt::format("is {} slower than on {}: {} against {}", LossText(expected), whom,
                         FormatQuantity(series_.level, series_.unit()), figure),
             findings);
    } else {
      verdict = JudgeSingleRuns(expected, tolerance, whom, findings);
      if (verdict == Verdict::kPass) RemarkOnSmallLoss(others, expected, whom, findings);
    }
    findings.Compared(series_, basis, fmt::format("{}: {}", whom, figure), verdict);
  }

 private:
  [[nodiscard]] double Loss(double value, double expected) const {
    const double rise = std::log(value) - expected;
    return series_.better == Better::kLower ? rise : -rise;
  }

  [[nodiscard]] std::string LossText(double expected) const {
    return FormatPercent(100 * (series_.level / std::exp(expected) - 1));
  }

  [[nodiscard]] double NoiseAmong(const LikeLevels& others) const {
    return std::max(series_.noise, Median(others.noises));
  }

  // Whether the others show that the speed of a copy to or from the host does not depend on the
  // slot, or as peers on the machine. None is left out, since half of the slots may be slower.
  [[nodiscard]] bool CopiesAgree(const LikeLevels& others, Basis basis) const {
    const auto [lowest, highest] = std::ranges::minmax(others.logarithms);
    return card_.is_gpu() && series_.InGigabytesPerSecond() && highest - lowest < LogOfPercent(5) &&
           (basis == Basis::kSiblings || others.hosts.size() >= 3);
  }

  [[nodiscard]] double Tolerance(const LikeLevels& others, Basis basis, double spread) const {
    constexpr double kSteady = 0.02;
    constexpr double kOtherSoftwarePercent = 12;
    const double noise = NoiseAmong(others);
    const bool is_steady = (series_.medians.size() >= 3 || CopiesAgree(others, basis)) &&
                           std::max(noise, spread) < kSteady;
    const double least = LogOfPercent(
        std::max({LeastFaultPercent(variation_, others.size(), basis, is_steady),
                  min_change_percent_, others.have_other_software ? kOtherSoftwarePercent : 0}));
    // Few devices give a poor idea of their spread.
    const double by_spread = (4 + 12 / static_cast<double>(others.size())) * spread;
    // What depends on the host wanders slowly, so more runs do not make its level surer.
    if (variation_ == Variation::kHost) return std::max({least, by_spread, 8 * noise});
    const auto runs = static_cast<double>(series_.runs_in_level);
    return std::max(
        {least, std::min(by_spread, std::max(LogOfPercent(kGrossPercent), 4 * spread)),
         std::min(5 * noise / std::sqrt(runs), std::max(LogOfPercent(kGrossPercent), 2 * noise))});
  }

  // The level hides a loss that has only just begun, or that comes and goes.
  Verdict JudgeSingleRuns(double expected, double tolerance, const std::string& whom,
                          CardFindings& findings) {
    constexpr std::size_t kRecentRuns = 10;
    if (variation_ == Variation::kHost) return Verdict::kPass;
    const auto recent =
        std::span(series_.medians).last(std::min(kRecentRuns, series_.medians.size()));
    const auto is_slow = [&](double value) {
      return value > 0 && Loss(value, expected) > std::max(2 * tolerance, LogOfPercent(10));
    };
    const auto slow = std::ranges::count_if(recent, is_slow);
    const bool has_begun = recent.size() > 2 && std::ranges::all_of(recent.last(2), is_slow);
    if (!has_begun && slow < 3) return Verdict::kPass;
    const Verdict verdict = has_begun ? Verdict::kFail : Verdict::kUnknown;
    Report(verdict,
           fmt::format("was much slower than on {} in {} of its last {} runs", whom, slow,
                       recent.size()),
           findings);
    return verdict;
  }

  // A loss that would fail among more devices is worth one remark for the card.
  void RemarkOnSmallLoss(const LikeLevels& others, double expected, const std::string& whom,
                         CardFindings& findings) const {
    const double percent =
        variation_ == Variation::kNone ? 3 : (variation_ == Variation::kChip ? 10 : 40);
    const double least = std::max({LogOfPercent(percent), LogOfPercent(min_change_percent_),
                                   6 * NoiseAmong(others), 6 * SpreadOf(others)});
    if (!card_.is_gpu() || Loss(series_.level, expected) <= least ||
        std::ranges::any_of(findings.reasons, &CardFindings::Reason::is_about_speed)) {
      return;
    }
    findings.reasons.push_back(
        {.text = fmt::format("{} is {} slower than on {}, but healthy cards may differ that much",
                             NameOfCheck(card_, series_), LossText(expected), whom),
         .is_about_speed = true});
  }

  // One reason is enough for a series.
  void Report(Verdict verdict, const std::string& text, CardFindings& findings) {
    if (reported_ >= verdict) return;
    reported_ = verdict;
    std::string next_step =
        "Check the card's clocks, cooling and power, reset it, and run `benchwatch qualify` again. "
        "If it is still slow, send this report to its vendor.";
    if (card_.is_link()) {
      next_step = "Restart the machine. If the link is still slow, reseat the card or its bridges.";
    } else if (variation_ == Variation::kHost) {
      next_step =
          "Check that the host is idle, and that its memory modules and its BIOS and IOMMU "
          "settings are like those of the others.";
    }
    findings.reasons.push_back({verdict, fmt::format("{} {}", NameOfCheck(card_, series_), text),
                                next_step, /*is_about_speed=*/true});
  }

  const TestedCard& card_;
  const CardSeries& series_;
  Variation variation_;
  double min_change_percent_;
  Verdict reported_ = Verdict::kPass;
};

void JudgeLimits(const TestedCard& card, const CardSeries& series, const SeriesRule& rule,
                 CardFindings& findings) {
  const auto factor = ConversionFactor(rule.unit, series.unit());
  if (!factor) return;
  for (const bool is_lower : {true, false}) {
    const std::optional<double>& given = is_lower ? rule.at_least : rule.at_most;
    if (!given) continue;
    const double limit = *given * *factor;
    const bool is_outside = is_lower ? series.level < limit : series.level > limit;
    const std::string text = fmt::format("{} {}", is_lower ? "at least" : "at most",
                                         FormatQuantity(limit, series.unit()));
    findings.Compared(series, Basis::kRules, "the site's rule: " + text,
                      is_outside ? Verdict::kFail : Verdict::kPass);
    if (!is_outside) continue;
    findings.Add(Verdict::kFail,
                 fmt::format("{} is {}, and the site's rule asks for {}", NameOfCheck(card, series),
                             FormatQuantity(series.level, series.unit()), text),
                 "Check the device's clocks, cooling and power. If like devices miss the limit "
                 "too, correct the [[rule]].");
  }
}

}  // namespace

void JudgeSpeed(const TestedCard& card, const LikeCards& others,
                const std::map<SeriesKey, SeriesRule>& rules, CardFindings& findings) {
  for (const CardSeries& series : card.series) {
    if (series.latest_ok == nullptr) continue;
    const auto found = rules.find(series.key);
    const SeriesRule rule = found == rules.end() ? SeriesRule() : found->second;
    JudgeLimits(card, series, rule, findings);
    // The energy that healthy chips need differs too much for it to show a fault.
    if (series.key.metric == "energy") continue;
    if (series.level <= 0 && !series.rules().kind.empty()) {
      findings.Mark(series, Verdict::kUnknown);
      findings.Add(
          Verdict::kUnknown,
          fmt::format("{} gave {}, which cannot be a measurement", NameOfCheck(card, series),
                      FormatQuantity(series.level, series.unit())),
          "Run `benchwatch qualify` on its machine.");
    }
    if (series.group.empty() || series.level <= 0) continue;
    const LikeLevels peers = LevelsLike(card, series, others.peers);
    SpeedComparison comparison(card, series, rule.min_change_percent);
    comparison.Judge(LevelsLike(card, series, others.siblings), Basis::kSiblings,
                     peers.size() >= 4 ? SpreadOf(peers) : 0, findings);
    comparison.Judge(peers, Basis::kPeers, 0, findings);
  }
  // A remark on a small loss would contradict a later failure.
  const auto is_loss = [](Verdict verdict) {
    return [verdict](const CardFindings::Reason& reason) {
      return reason.is_about_speed && reason.verdict == verdict;
    };
  };
  if (std::ranges::any_of(findings.reasons, is_loss(Verdict::kFail))) {
    std::erase_if(findings.reasons, is_loss(Verdict::kPass));
  }
}

}  // namespace benchwatch
