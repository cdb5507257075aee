#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "core/base/clock.h"
#include "core/base/log.h"
#include "daemon/notify/notifier.h"
#include "daemon/store/readers.h"
#include "daemon/store/writer.h"

namespace benchwatch {

// Delivers the queued notices of one channel, retrying each until it is accepted. A notice is
// marked as sent only afterwards, so a crash in between repeats it rather than loses it.
class Courier {
 public:
  Courier(std::string channel, std::unique_ptr<Notifier> notifier, Writer& writer, Readers& readers,
          const Clock& clock, const Log& log)
      : channel_(std::move(channel)),
        notifier_(std::move(notifier)),
        writer_(writer),
        readers_(readers),
        clock_(clock),
        log_(log) {}

  // Delivers until `stop`. Give each courier its own thread, so that no channel delays another.
  void Run(const std::stop_token& stop);

  // Tells Run that notices were queued. Thread-safe.
  void Wake() { doorbell_.Ring(); }

  // Tries the next notice if it is due, and returns how long to wait before the next step.
  Duration Step(const std::stop_token& stop);

 private:
  std::string channel_;
  std::unique_ptr<Notifier> notifier_;
  Writer& writer_;
  Readers& readers_;
  const Clock& clock_;
  const Log& log_;
  Doorbell doorbell_;
  TimePoint quiet_until_;       // The receiver asked for a pause.
  std::int64_t delivered_ = 0;  // Not sent again if only marking it as sent fails.
};

}  // namespace benchwatch
