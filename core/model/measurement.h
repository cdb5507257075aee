#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "core/base/time.h"
#include "core/model/commits/commit_facts.h"
#include "core/model/fabric/partner.h"
#include "core/model/series.h"

namespace benchwatch {

// The numbers are stored, and sent as they are.
enum class Outcome {
  kOk = 1,
  kWrong = 2,  // The output failed verification.
  kFailed = 3,
  kTimeout = 4,
  kDisturbed = 5,
  kSkipped = 6,
};

std::string_view ToString(Outcome outcome);
std::optional<Outcome> ParseOutcome(std::string_view text);
std::vector<std::string> OutcomeNames();

// What a person has decided about a series, as of one of its runs. Each is one bit. The numbers
// are stored, and sent as they are.
enum class Decision : unsigned {
  kAcceptLevel = 1,      // The level at this run is the baseline.
  kAcceptOutcomes = 2,   // The wrong answers and failures up to this run are known.
  kAcceptPeers = 4,      // The series is no longer compared with its peers.
  kAcceptCounters = 8,   // The counters of this run are the normal ones.
  kRetire = 16,          // The series is out of service until it has a later run.
  kAcceptCrossing = 32,  // The speed between its group of machines and others is normal.
};

struct Decisions {
  static constexpr unsigned kAllBits = 63;

  unsigned bits = 0;

  [[nodiscard]] bool Has(Decision one) const { return (bits & static_cast<unsigned>(one)) != 0; }
  void Add(Decision one) { bits |= static_cast<unsigned>(one); }
  bool operator==(const Decisions&) const = default;
};

// Their names in a result line, such as "accept-level". Unknown names are passed over.
std::vector<std::string> DecisionNames(Decisions decisions);
Decisions ParseDecisions(const std::vector<std::string>& names);

// What is still known of a run's samples after they were trimmed. The median is its one sample.
struct TrimmedSamples {
  std::int64_t count = 0;
  double lower_quartile = 0;
  double upper_quartile = 0;

  bool operator==(const TrimmedSamples&) const = default;
};

// One run of one benchmark.
struct Measurement {
  std::string id;
  SeriesKey key;
  std::string unit;
  std::optional<Better> better;   // If absent, what the series or else the unit says.
  std::optional<TimePoint> time;  // If absent, the daemon gives it the time of arrival.
  std::string run;
  std::string commit;
  std::string job;                   // The agent's name for the job.
  std::vector<std::string> command;  // The words of a command that makes this measurement again.
  bool confirmation = false;         // An extra run, made to check a suspicion.
  Outcome outcome = Outcome::kOk;
  std::string detail;
  std::vector<double> samples;
  NumberMap counters;
  TextMap environment;
  NumberMap telemetry;
  NumberMap verification;  // How far the output was from its reference.
  std::optional<CommitFacts> commit_facts;

  // `export` writes the remaining members, so that an import gives the same state again.

  bool excluded = false;  // The run is ignored by every analysis.
  // Whether the run is old history. If absent, an imported run is, and any other is not.
  std::optional<bool> history;
  Decisions decisions;
  std::optional<TrimmedSamples> trimmed;

  std::optional<Partner> partner;  // The agent sets this, if the daemon has paired it.

  bool operator==(const Measurement&) const = default;
};

// Limits that keep every measurement within one message.
inline constexpr std::size_t kMostSamples = 250'000;
inline constexpr std::size_t kLongestName = 1024;
inline constexpr std::size_t kLongestKey = 8 * 1024;
inline constexpr std::size_t kMostText = 256 * 1024;

// Why `measurement` cannot be stored, if it cannot.
std::optional<Problem> FindFault(const Measurement& measurement);

// Why `measurement` cannot join a series with this unit and direction, if it cannot.
std::optional<Problem> FindMismatch(const Measurement& measurement, std::string_view unit,
                                    Better better);

// The samples of `measurement` in `unit`, to which they must be convertible.
std::vector<double> SamplesIn(const std::string& unit, const Measurement& measurement);

// No less than the size of `measurement` in a message.
std::size_t ApproximateBytes(const Measurement& measurement);

// A measurement that the daemon would not store, by its position among those sent.
struct Refusal {
  std::size_t position = 0;
  Problem problem;
};

// The daemon's answer to a batch of measurements.
struct Receipt {
  std::int64_t stored = 0;
  std::int64_t repeats = 0;  // Measurements that were already stored.
  std::vector<Refusal> refusals;
  std::int64_t redated = 0;  // Measurements whose future time became their time of arrival.
};

}  // namespace benchwatch
