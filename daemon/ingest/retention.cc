#include "daemon/ingest/retention.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/clock.h"
#include "core/base/try_or_log.h"
#include "core/base/units.h"

namespace benchwatch::daemon {
namespace {

using namespace std::chrono_literals;

constexpr int kRunsInAStep = 2000;
constexpr Duration kLongestRest = 1min;

}  // namespace

void Trimmer::Run(const std::stop_token& stop) {
  const Duration rest = std::clamp<Duration>(retention_.keep_samples / 10, 1s,
                                             retention_.most_bytes ? 5s : kLongestRest);
  auto counted = std::chrono::steady_clock::now();
  while (!stop.stop_requested()) {
    const auto passed =
        std::chrono::floor<std::chrono::seconds>(std::chrono::steady_clock::now() - counted);
    bool trimmed = false;
    if (TryOrLog(log_, "cannot trim old samples", [&] { trimmed = Step(passed); }))
      counted += passed;
    if (!trimmed) SleepFor(rest, stop);
  }
}

bool Trimmer::Step(std::chrono::seconds passed) {
  bool too_large = false;
  bool trimmed = false;
  since_devices_ += passed;
  writer_.Commit([&](Store& store) {
    StoreConnection& connection = store.connection();
    if (passed > 0s) connection.PrepareForSamples(store.samples().AddUptime(passed), retention_);
    too_large = retention_.most_bytes && connection.UsedBytes() > retention_.most_bytes;
    const auto age = too_large ? std::nullopt : std::optional(retention_.keep_samples);
    const SampleTrimming samples = connection.TrimSamples(kRunsInAStep, age);
    if (samples == SampleTrimming::kPostponed) {
      too_large = trimmed = false;
      return;
    }
    const auto age_of_rows = connection.ShrinksByRows() ? age : retention_.keep_samples;
    trimmed = store.devices().TrimReadings(kRunsInAStep, age_of_rows) > 0;
    if (samples == SampleTrimming::kRemovedSome) trimmed = true;
    // Events are few and say most, so under the size cap they go last.
    if (!trimmed) trimmed = store.events().Trim(kRunsInAStep, age_of_rows) > 0;
    // This reads the row of every device.
    if (!trimmed && since_devices_ >= 1h) {
      trimmed = store.devices().TrimDeparted(kRunsInAStep, retention_.keep_samples) > 0;
      if (!trimmed) since_devices_ = 0s;
    }
  });
  if (too_large && trimmed) return true;
  if (!outgrown_.exchange(too_large) && too_large) log_.Warn(problem());
  return trimmed;
}

std::string Trimmer::problem() const {
  if (!outgrown_) return "";
  return fmt::format(
      "the summaries alone are over the size cap of {}, so no samples are kept; raise max_size "
      "under [storage]",
      FormatSize(retention_.most_bytes.value_or(0)));
}

}  // namespace benchwatch::daemon
