#include "core/model/result_rules.h"

namespace benchwatch::jobs::gemm {
namespace {

// A product of square matrices is labelled with one number.
std::vector<std::string> TakeLabelWords(TextMap& params) {
  std::vector<std::string> words{TakeParam(params, "type")};
  TextMap others = params;
  const std::string side = TakeParam(others, "m");
  if (!side.empty() && TakeParam(others, "n") == side && TakeParam(others, "k") == side) {
    words.push_back(side);
    params = others;
  }
  return words;
}

}  // namespace

ResultRules Rules() {
  return {.kind = "gemm",
          .take_label_words = TakeLabelWords,
          .stays_on_gpus = [](const TextMap& /*params*/) { return true; }};
}

}  // namespace benchwatch::jobs::gemm
