#pragma once

#include <vector>

#include "core/model/hardware/hardware.h"
#include "core/model/import_record.h"
#include "core/model/measurement.h"
#include "daemon/store/tables/run_table.h"

namespace benchwatch::daemon {

struct Batch {
  enum class Mode {
    kKeepGood,      // Refused measurements do not hold up the others.
    kAllOrNothing,  // One refusal, and nothing is stored.
    kCheckOnly,
  };

  std::vector<Measurement> measurements;
  Origin origin = Origin::kAgent;
  Mode mode = Mode::kKeepGood;
  std::optional<std::string> only_host;  // Measurements of any other are refused.
  std::optional<Duration> clock_lead;    // How far the sender's clock is ahead, if known.
  HardwareBatch hardware;                // Of `only_host`, which must then be set.
  ImportLabel import_label;
};

}  // namespace benchwatch::daemon
