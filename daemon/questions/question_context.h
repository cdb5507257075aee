#pragma once

#include <string>

#include "daemon/incidents/settings.h"
#include "daemon/store/store.h"

namespace benchwatch::daemon {

// The snapshot of the store from which a ranking or a report is made.
struct QuestionContext {
  Store& store;
  ProcessorSettings settings;
  TimePoint now;
  std::string store_problem;  // Empty if there is none.
};

}  // namespace benchwatch::daemon
