#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>

#include "core/base/log.h"
#include "daemon/store/writer.h"

namespace benchwatch::daemon {

// Removes old samples, readings and events in steps that are too short to hold up results. The
// summaries of runs stay.
class Trimmer {
 public:
  Trimmer(Writer& writer, Retention retention, const Log& log)
      : writer_(writer), retention_(retention), log_(log) {}

  // Returns only at `stop`.
  void Run(const std::stop_token& stop);

  // Makes every sample older by `passed`, and takes one step. False if there was nothing to trim.
  bool Step(std::chrono::seconds passed);

  // Empty unless the size cap cannot be kept. Thread-safe.
  [[nodiscard]] std::string problem() const;

 private:
  Writer& writer_;
  Retention retention_;
  const Log& log_;
  Duration since_devices_{};  // Since departed devices were last looked for.
  std::atomic<bool> outgrown_ = false;
};

}  // namespace benchwatch::daemon
