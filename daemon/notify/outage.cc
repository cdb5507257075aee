#include "daemon/notify/outage.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/time_text.h"

namespace benchwatch::daemon {

NoticeText TextOf(const Outage& outage) {
  if (outage.ended) {
    return {.headline = fmt::format(
                "RESOLVED benchwatchd on {} can use its database again, after {}", outage.daemon,
                FormatRoughly(std::max(Duration(), *outage.ended - outage.since))),
            .evidence = {"agents now send the results that they have kept"}};
  }
  return {.headline = fmt::format("ALERT benchwatchd on {} cannot use its database", outage.daemon),
          .evidence = {fmt::format("since {} UTC: {}", FormatSeconds(outage.since), outage.cause),
                       "unless another daemon can, no alert about a machine is sent until it is "
                       "back; agents keep their results"}};
}

}  // namespace benchwatch::daemon
