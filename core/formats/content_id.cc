#include "core/formats/content_id.h"

#include <fmt/core.h>
#include <openssl/sha.h>

#include "core/base/random.h"
#include "core/formats/measurement_json.h"

namespace benchwatch {
namespace {

// The first half of the SHA-256, in hexadecimal.
std::string Digest(const std::string& text) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return ToHex(digest.substr(0, SHA256_DIGEST_LENGTH / 2));
}

}  // namespace

std::string ContentIds::Next(const Measurement& measurement) {
  const std::string content = Digest(ToJson(measurement).Dump());
  return Digest(fmt::format("{}:{}", content, occurrences_[content]++));
}

}  // namespace benchwatch
