#include "core/model/result_rules.h"

namespace benchwatch::jobs::transfer {
namespace {

std::vector<std::string> TakeLabelWords(TextMap& params) {
  return {TakeParam(params, "path"), TakeParam(params, "size")};
}

bool StaysOnGpus(const TextMap& params) {
  const auto path = params.find("path");
  return path != params.end() &&
         (path->second.starts_with("on-device") || path->second.starts_with("peer"));
}

}  // namespace

ResultRules Rules() { return {"transfer", TakeLabelWords, StaysOnGpus}; }

}  // namespace benchwatch::jobs::transfer
