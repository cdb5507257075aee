#include "core/base/backoff.h"

#include <algorithm>

#include "core/base/random.h"

namespace benchwatch {

Duration Backoff(int failures, Duration first, Duration longest) {
  Duration wait = first;
  for (int i = 1; i < failures && wait < longest; ++i) wait *= 2;
  return std::chrono::ceil<Duration>(std::min(wait, longest) * (1 - RandomFraction() / 4));
}

}  // namespace benchwatch
