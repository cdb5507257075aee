#include "core/model/commits/fingerprint.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "core/base/text.h"

namespace benchwatch {

bool IsProgramHash(std::string_view name) {
  constexpr std::array<std::string_view, 5> kPrograms{"program", "binary", "bin", "executable",
                                                      "exe"};
  constexpr std::array<std::string_view, 8> kHashes{"sha", "sha1",   "sha256", "sha512",
                                                    "md5", "digest", "hash",   "checksum"};
  const std::vector<std::string> words = Split(Lower(name), "_-. ");
  return words.size() == 2 && std::ranges::count(kPrograms, words[0]) > 0 &&
         std::ranges::count(kHashes, words[1]) > 0;
}

bool IsFingerprint(std::string_view name) {
  return name == kLauncherHash || name == kInputsHash || IsProgramHash(name);
}

}  // namespace benchwatch
