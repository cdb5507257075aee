#include "core/model/result_rules.h"

#include "core/model/partner_result.h"

namespace benchwatch::jobs::network {

ResultRules Rules() {
  return {.kind = "network",
          .take_label_words =
              [](TextMap& params) {
                return std::vector{TakeParam(params, kTestParam), TakeParam(params, "size")};
              },
          .has_partner = true,
          .variation = [](const TextMap& /*params*/) { return Variation::kHost; }};
}

}  // namespace benchwatch::jobs::network
