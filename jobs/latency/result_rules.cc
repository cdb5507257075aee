#include "core/model/result_rules.h"

namespace benchwatch::jobs::latency {

ResultRules Rules() {
  return {"launch-latency", [](TextMap& /*params*/) { return std::vector<std::string>(); }};
}

}  // namespace benchwatch::jobs::latency
