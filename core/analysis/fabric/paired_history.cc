#include "core/analysis/fabric/paired_history.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "benchwatch/internal/paired_history.pb.h"
#include "core/base/lookup.h"
#include "core/base/text.h"
#include "core/convert/mapping.h"
#include "core/model/fabric/paired_series.h"
#include "core/model/hardware/device_link.h"
#include "core/model/partner_result.h"

namespace benchwatch {
namespace {

// Raise this whenever a history would come out otherwise: each is then learnt again from its runs.
constexpr int kHistoryVersion = 1;

constexpr std::size_t kPairedRunsInBlock = 5;
constexpr int kMostBlocksAveraged = 4;
constexpr int kBlocksForNoise = 16;
// A block agrees with the level if it is within this many times the noise, or within the least.
constexpr double kAgreeingSpreads = 3;
constexpr double kLeastAgreement = 0.01;
constexpr std::size_t kLongestDetail = 300;

}  // namespace

double LinkScoreOf(double value, Better better) {
  const double score = std::log(std::max(value, 1e-12));
  return better == Better::kHigher ? score : -score;
}

double ValueOfScore(double score, Better better) {
  return std::exp(better == Better::kHigher ? score : -score);
}

void UsualLevel::Add(double run) {
  pending.push_back(run);
  if (pending.size() < kPairedRunsInBlock) return;
  std::ranges::sort(pending);
  const double median = pending[2];
  // The second and the fourth of five normal values are one standard deviation apart on average.
  double spread = pending[3] - pending[1];
  pending.clear();

  const double margin = std::max(kAgreeingSpreads * noise, kLeastAgreement);
  if (blocks > 0 && median < score - margin) return;
  if (blocks == 0 || median > score + margin) averaged = 0;
  if (averaged < kMostBlocksAveraged) score += (median - score) / ++averaged;
  // The block in which a fault begins must not pass for noise.
  if (blocks >= 2) spread = std::min(spread, margin);
  blocks = std::min(blocks + 1, kBlocksForNoise);
  noise += (spread - noise) / blocks;
}

void PairedHistory::Add(const PlacedRun& run) {
  position = run.place;
  const Measurement& result = run.measurement;
  if (!result.partner || result.excluded) return Decide(result.decisions);
  const Partner& partner = *result.partner;
  const bool is_ok = result.outcome == Outcome::kOk;
  const std::string fallback = TextOr(result.environment, kRdmaFallback);
  const DeviceLink path = DeviceLink::Parse(series.key.device);
  offer = OfferName(result.job, path.has_several_ends() ? path.from() : "");
  if (is_ok && fallback.empty()) {
    (partner.group == partner.own_group ? within : across)
        .Add(LinkScoreOf(run.median, series.better));
    speed = TextOr(result.environment, "nic_speed");
    likeness = fmt::format("{} {} {}", speed, IsRdmaPort(partner.device),
                           TextOr(result.environment, "cpu"));
    may_fall_back = false;
  }
  // Old history teaches the level, but shows no fault of today.
  if (!result.history.value_or(false)) {
    retired = false;
    if (recent.size() == kRecentRuns) recent.erase(recent.begin());
    recent.push_back({result.run, run.place.time, partner, result.outcome, run.median,
                      is_ok ? "" : Shortened(Printable(result.detail), kLongestDetail),
                      Shortened(Printable(fallback), kLongestDetail)});
  }
  Decide(result.decisions);
}

void PairedHistory::Decide(Decisions decisions) {
  if (decisions == Decisions()) return;
  if (!recent.empty()) accepted_until = recent.back().partner.round;
  if (decisions.Has(Decision::kAcceptLevel)) within = across = {};
  if (decisions.Has(Decision::kAcceptPeers)) may_differ_from_peers = true;
  if (decisions.Has(Decision::kAcceptCrossing)) {
    across = {};
    crossing_may_differ = true;
  }
  if (decisions.Has(Decision::kAcceptOutcomes)) may_fall_back = true;
  if (decisions.Has(Decision::kRetire)) retired = true;
}

BENCHWATCH_MAPPING(UsualLevel, internal::PairedHistory::Level) {
  FIELD(blocks);
  FIELD(averaged);
  FIELD(score);
  FIELD(noise);
  FIELD(pending);
}

BENCHWATCH_MAPPING(PairedRun, internal::PairedHistory::Run) {
  FIELD(test);
  FIELD(time);
  FIELD(partner);
  FIELD(outcome);
  FIELD(median);
  FIELD(detail);
  FIELD(fallback);
}

BENCHWATCH_MAPPING(PairedHistory, internal::PairedHistory) {
  FIELD(position);
  FIELD(recent);
  FIELD(within);
  FIELD(across);
  FIELD(offer);
  FIELD(likeness);
  FIELD(speed);
  FIELD(accepted_until);
  FIELD(may_differ_from_peers);
  FIELD(crossing_may_differ);
  FIELD(may_fall_back);
  FIELD(retired);
}

std::string PairedHistory::Encode() const {
  internal::PairedHistory message;
  ToMessage(*this, message);
  message.set_version(kHistoryVersion);
  return message.SerializeAsString();
}

std::optional<PairedHistory> PairedHistory::Decode(const Series& of, std::string_view bytes) {
  internal::PairedHistory message;
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      message.version() != kHistoryVersion) {
    return std::nullopt;
  }
  PairedHistory history{.series = of};
  FromMessage(message, history);
  return history;
}

}  // namespace benchwatch
