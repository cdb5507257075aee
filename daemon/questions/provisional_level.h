#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "core/analysis/incidents/peers.h"
#include "daemon/questions/question_context.h"

namespace benchwatch::daemon {

// Each provisional level takes a few queries, so more than this would make an answer too slow.
inline constexpr std::ptrdiff_t kMostProvisionalLevels = 20'000;

// The level of a series that the incidents do not compare with peers, because it has too few runs
// or no recorded model. It is good enough for a ranking, but not for an alert.
struct ProvisionalLevel {
  std::string group;  // As PeerGroupOf gives it. All unknown models count as one.
  std::int64_t order = 0;
  PeerLevel level;
};

// Takes it from the latest runs. Nothing if none of them is ok, if the series is judged only by
// fixed limits, or if it is of a link of unknown kind or of a NIC that the daemon pairs.
std::optional<ProvisionalLevel> ReadProvisionalLevel(const QuestionContext& context, SeriesId id);

}  // namespace benchwatch::daemon
