#include "core/model/result_rules.h"

namespace benchwatch::jobs::collective {

ResultRules Rules() {
  // Without NVLink or XGMI the data passes through the host, so peers need the same CPU.
  return {.kind = "collective",
          .take_label_words =
              [](TextMap& params) {
                return std::vector{TakeParam(params, "operation"), TakeParam(params, "size")};
              },
          .variation = [](const TextMap& /*params*/) { return Variation::kHost; }};
}

}  // namespace benchwatch::jobs::collective
