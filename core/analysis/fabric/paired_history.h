#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/analysis/detection/point.h"
#include "core/analysis/detection/settings.h"

namespace benchwatch {

// Figures are compared as scores: the logarithm, with the sign that makes higher better. A
// difference of 0.02 between two scores is therefore about 2%.
double LinkScoreOf(double value, Better better);
double ValueOfScore(double score, Better better);

// The level that a series usually reaches. It is learnt from the medians of blocks of runs, and
// never falls, so neither a slow partner nor a lasting fault can lower it.
struct UsualLevel {
  int blocks = 0;    // How many blocks it has learnt from. It is unknown while this is 0.
  int averaged = 0;  // How many of them `score` is the mean of.
  double score = 0;
  double noise = 0;             // The standard deviation of one run's score.
  std::vector<double> pending;  // The scores of the block that is not yet full.

  void Add(double run);
  bool operator==(const UsualLevel&) const = default;
};

// One end's record of a test.
struct PairedRun {
  std::string test;
  TimePoint time;
  Partner partner;
  Outcome outcome = Outcome::kOk;
  double median = 0;
  std::string detail;    // Only of a run that is not ok.
  std::string fallback;  // Why this end could not use RDMA, if it could not.

  bool operator==(const PairedRun&) const = default;
};

// All that the search for faults needs of one series of a NIC. It is a function of the series' runs
// and decisions, which must come in order of place.
struct PairedHistory {
  static constexpr std::size_t kRecentRuns = 12;

  Series series;
  DetectorSettings settings;  // These come from the config, and are not stored.

  std::optional<RunPlace> position;
  std::vector<PairedRun> recent;  // Oldest first.
  UsualLevel within;              // With partners of its own group.
  UsualLevel across;
  std::string offer;     // The OfferName of its job.
  std::string likeness;  // NICs that have the same should be equally fast.
  std::string speed;     // As the NIC states it. Empty if it does not.
  // Rounds up to this one count no more, since a person has accepted what they showed.
  TimePoint accepted_until;
  bool may_differ_from_peers = false;
  bool crossing_may_differ = false;
  bool may_fall_back = false;
  bool retired = false;

  // Also applies the decisions that the run carries.
  void Add(const PlacedRun& run);
  // Takes decisions about the latest run. Taking the same ones twice changes nothing.
  void Decide(Decisions decisions);

  [[nodiscard]] std::string Encode() const;
  // Nothing if `bytes` are damaged, or from a release that learns in another way.
  static std::optional<PairedHistory> Decode(const Series& of, std::string_view bytes);
};

}  // namespace benchwatch
