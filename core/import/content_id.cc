#include "core/import/content_id.h"

#include <fmt/core.h>

#include "core/base/digest.h"
#include "core/json/measurement_json.h"

namespace benchwatch {
namespace {

// The first half of the SHA-256, in hexadecimal.
std::string Digest(const std::string& text) { return Sha256(text).substr(0, 32); }

}  // namespace

std::string ContentIds::Next(const Measurement& measurement) {
  // Decisions about a run must not change its id.
  Measurement unmarked = measurement;
  unmarked.excluded = false;
  unmarked.history.reset();
  unmarked.decisions = {};
  const std::string content = Digest(ToJson(unmarked).Dump());
  const std::int64_t earlier = count_earlier_ ? count_earlier_(content) : occurrences_[content]++;
  return Digest(fmt::format("{}:{}", content, earlier));
}

}  // namespace benchwatch
