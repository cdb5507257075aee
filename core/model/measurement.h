#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "core/base/time.h"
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

// What became of a batch of measurements.
struct Receipt {
  std::int64_t stored = 0;
  std::int64_t repeats = 0;  // Were there already.
  std::vector<Refusal> refusals;
};

}  // namespace benchwatch
