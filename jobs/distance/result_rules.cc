#include "core/model/result_rules.h"

namespace benchwatch::jobs::distance {

ResultRules Rules() {
  return {"shortest-distance", [](TextMap& params) {
            return std::vector{TakeParam(params, "machine"), TakeParam(params, "variant")};
          }};
}

}  // namespace benchwatch::jobs::distance
