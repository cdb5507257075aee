#include "benchwatch/v1/measurement.pb.h"
#include "core/wire/convert.h"

namespace benchwatch {
namespace {

static_assert(static_cast<int>(Outcome::kSkipped) == v1::OUTCOME_SKIPPED);

v1::Better BetterToWire(Better better) {
  return better == Better::kLower ? v1::BETTER_LOWER : v1::BETTER_HIGHER;
}

Better BetterFromWire(v1::Better in) {
  return in == v1::BETTER_HIGHER ? Better::kHigher : Better::kLower;
}

void ToWire(const SeriesKey& key, v1::SeriesKey& out) {
  out.set_benchmark(key.benchmark);
  out.mutable_params()->insert(key.params.begin(), key.params.end());
  out.set_metric(key.metric);
  out.set_host(key.host);
  out.set_device(key.device);
  out.set_branch(key.branch);
}

SeriesKey FromWire(const v1::SeriesKey& in) {
  return {.benchmark = in.benchmark(),
          .params = {in.params().begin(), in.params().end()},
          .metric = in.metric().empty() ? SeriesKey().metric : in.metric(),
          .host = in.host(),
          .device = in.device(),
          .branch = in.branch()};
}

}  // namespace

void ToWire(const Series& series, v1::Series& out) {
  out.set_id(series.id);
  ToWire(series.key, *out.mutable_key());
  out.set_unit(series.unit);
  out.set_better(BetterToWire(series.better));
}

Series FromWire(const v1::Series& in) {
  return {in.id(), FromWire(in.key()), in.unit(), BetterFromWire(in.better())};
}

void ToWire(const RunPlace& place, v1::RunPlace& out) {
  out.set_time(ToMicros(place.time));
  out.set_sequence(place.sequence);
}

RunPlace FromWire(const v1::RunPlace& in) { return {FromMicros(in.time()), in.sequence()}; }

void ToWire(const Measurement& measurement, v1::Measurement& out) {
  const auto copy = [](const auto& from, auto* to) { to->insert(from.begin(), from.end()); };
  out.set_id(measurement.id);
  ToWire(measurement.key, *out.mutable_key());
  out.set_unit(measurement.unit);
  if (measurement.better) out.set_better(BetterToWire(*measurement.better));
  if (measurement.time) out.set_time(ToMicros(*measurement.time));
  out.set_run(measurement.run);
  out.set_commit(measurement.commit);
  out.set_job(measurement.job);
  for (const std::string& word : measurement.command) out.add_command(word);
  out.set_confirmation(measurement.confirmation);
  out.set_outcome(static_cast<v1::Outcome>(measurement.outcome));
  out.set_detail(measurement.detail);
  out.mutable_samples()->Add(measurement.samples.begin(), measurement.samples.end());
  copy(measurement.counters, out.mutable_counters());
  copy(measurement.environment, out.mutable_environment());
  copy(measurement.telemetry, out.mutable_telemetry());
  copy(measurement.verification, out.mutable_verification());
  out.set_excluded(measurement.excluded);
  if (measurement.history) out.set_history(*measurement.history);
  out.set_decisions(measurement.decisions.bits);
  if (const auto& trimmed = measurement.trimmed) {
    out.mutable_trimmed()->set_sample_count(trimmed->count);
    out.mutable_trimmed()->set_lower_quartile(trimmed->lower_quartile);
    out.mutable_trimmed()->set_upper_quartile(trimmed->upper_quartile);
  }
}

Measurement FromWire(const v1::Measurement& in) {
  return {.id = in.id(),
          .key = FromWire(in.key()),
          .unit = in.unit(),
          .better = If(in.better() != v1::BETTER_UNSPECIFIED, BetterFromWire(in.better())),
          .time = If(in.has_time(), FromMicros(in.time())),
          .run = in.run(),
          .commit = in.commit(),
          .job = in.job(),
          .command = {in.command().begin(), in.command().end()},
          .confirmation = in.confirmation(),
          .outcome = in.outcome() == v1::OUTCOME_UNSPECIFIED ? Outcome::kOk
                                                             : static_cast<Outcome>(in.outcome()),
          .detail = in.detail(),
          .samples = {in.samples().begin(), in.samples().end()},
          .counters = {in.counters().begin(), in.counters().end()},
          .environment = {in.environment().begin(), in.environment().end()},
          .telemetry = {in.telemetry().begin(), in.telemetry().end()},
          .verification = {in.verification().begin(), in.verification().end()},
          .excluded = in.excluded(),
          .history = If(in.has_history(), in.history()),
          .decisions = {in.decisions() & Decisions::kAllBits},
          .trimmed = If(in.has_trimmed(),
                        TrimmedSamples{in.trimmed().sample_count(), in.trimmed().lower_quartile(),
                                       in.trimmed().upper_quartile()})};
}

void ToWire(const Receipt& receipt, v1::Receipt& out) {
  out.set_stored(receipt.stored);
  out.set_repeats(receipt.repeats);
  out.set_redated(receipt.redated);
  for (const Refusal& refusal : receipt.refusals) {
    v1::Receipt::Refusal& added = *out.add_refusals();
    added.set_position(static_cast<std::uint32_t>(refusal.position));
    added.set_cause(refusal.problem.cause);
    added.set_remedy(refusal.problem.remedy);
  }
}

Receipt FromWire(const v1::Receipt& in) {
  Receipt receipt{.stored = in.stored(), .repeats = in.repeats(), .redated = in.redated()};
  for (const v1::Receipt::Refusal& refusal : in.refusals()) {
    receipt.refusals.push_back({refusal.position(), {refusal.cause(), refusal.remedy()}});
  }
  return receipt;
}

void ToWire(const SeriesFilter& filter, v1::SeriesFilter& out) {
  for (const std::string& word : filter.words) out.add_words(word);
  out.set_host(filter.host);
  out.set_id(filter.id);
}

SeriesFilter FromWire(const v1::SeriesFilter& in) {
  return {{in.words().begin(), in.words().end()}, in.host(), in.id()};
}

}  // namespace benchwatch
