#include "benchwatch/v1/measurement.pb.h"
#include "core/convert/mapping.h"
#include "core/convert/packing.h"

namespace benchwatch {
namespace {

v1::Measurement Parse(const std::string& bytes) {
  v1::Measurement message;
  if (!message.ParseFromString(bytes)) throw Error({"a packed measurement is damaged"});
  return message;
}

}  // namespace

static_assert(static_cast<int>(Outcome::kSkipped) == v1::OUTCOME_SKIPPED);
static_assert(static_cast<int>(Better::kHigher) == v1::BETTER_HIGHER);

BENCHWATCH_MAPPING(SeriesKey, v1::SeriesKey) {
  FIELD(benchmark);
  FIELD(params);
  FIELD_UNLESS_ZERO(metric);
  FIELD(host);
  FIELD(device);
  FIELD(branch);
}

BENCHWATCH_MAPPING(Series, v1::Series) {
  FIELD(id);
  FIELD(key);
  FIELD(unit);
  FIELD_UNLESS_ZERO(better);
}

BENCHWATCH_MAPPING(RunPlace, v1::RunPlace) {
  FIELD(time);
  FIELD(sequence);
}

BENCHWATCH_MAPPING(TrimmedSamples, v1::Measurement::Trimmed) {
  FIELD_AS(count, sample_count);
  FIELD(lower_quartile);
  FIELD(upper_quartile);
}

BENCHWATCH_MAPPING(CommitFacts, v1::CommitFacts) {
  FIELD(position);
  FIELD(date);
  FIELD(subject);
  FIELD(tags);
  FIELD(ancestors);
  FIELD(repository);
  FIELD(dirty);
  FIELD(tip);
}

// List a new field of Measurement here. The daemon's store keeps these fields as one message for
// each run that sets any of them, so they need no column and no migration.
template <typename Value, typename Message>
void CopyExtraFields(Value& value, Message& message) {
  FIELD(partner);
}

// The store has a column for each field that is listed here.
BENCHWATCH_MAPPING(Measurement, v1::Measurement) {
  FIELD(id);
  FIELD(key);
  FIELD(unit);
  FIELD_UNLESS_ZERO(better);
  FIELD(time);
  FIELD(run);
  FIELD(commit);
  FIELD(job);
  FIELD(command);
  FIELD(confirmation);
  FIELD_UNLESS_ZERO(outcome);
  FIELD(detail);
  FIELD(samples);
  FIELD(counters);
  FIELD(environment);
  FIELD(telemetry);
  FIELD(verification);
  FIELD(commit_facts);
  FIELD(excluded);
  FIELD(history);
  FIELD_AS(decisions.bits, decisions);
  FIELD(trimmed);
  CopyExtraFields(value, message);
  if constexpr (!mapping::kWrites<decltype(message)>) {
    value.decisions.bits &= Decisions::kAllBits;
    if (value.better && value.better != Better::kHigher) value.better = Better::kLower;
  }
}

std::string Pack(const Measurement& measurement) {
  v1::Measurement message;
  ToMessage(measurement, message);
  return message.SerializeAsString();
}

Measurement UnpackMeasurement(const std::string& bytes) {
  return FromMessage<Measurement>(Parse(bytes));
}

std::string PackExtraFields(const Measurement& measurement) {
  v1::Measurement message;
  CopyExtraFields(measurement, message);
  return message.SerializeAsString();
}

void UnpackExtraFields(const std::string& bytes, Measurement& measurement) {
  const v1::Measurement message = Parse(bytes);
  CopyExtraFields(measurement, message);
}

std::string Pack(const CommitFacts& facts) {
  v1::CommitFacts message;
  ToMessage(facts, message);
  return message.SerializeAsString();
}

CommitFacts UnpackCommitFacts(std::string_view bytes) {
  v1::CommitFacts message;
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    throw Error({"the packed facts of a commit are damaged"});
  }
  return FromMessage<CommitFacts>(message);
}

BENCHWATCH_MAPPING(Refusal, v1::Receipt::Refusal) {
  FIELD(position);
  FIELD_AS(problem.cause, cause);
  FIELD_AS(problem.remedy, remedy);
}

BENCHWATCH_MAPPING(Receipt, v1::Receipt) {
  FIELD(stored);
  FIELD(repeats);
  FIELD(refusals);
  FIELD(redated);
}

BENCHWATCH_MAPPING(Selector, v1::Selector) {
  FIELD(hosts);
  FIELD(labels);
  FIELD(model);
}

BENCHWATCH_MAPPING(SeriesFilter, v1::SeriesFilter) {
  FIELD(selector);
  FIELD(words);
  FIELD(host);
  FIELD(id);
}

}  // namespace benchwatch
