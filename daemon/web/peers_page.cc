// The values for peers.html.

#include <fmt/core.h>

#include "core/base/fitting_unit.h"
#include "core/base/text.h"
#include "core/model/wording/series_names.h"
#include "daemon/store/overview/peer_queries.h"
#include "daemon/store/overview/trace_queries.h"
#include "daemon/web/pages.h"
#include "daemon_web_assets.h"

namespace benchwatch::daemon {

Json PeerRow(const Series& series, const std::optional<double>& median,
             const std::optional<double>& baseline, bool is_own) {
  const auto percent = median && baseline ? PercentChange(*baseline, *median) : std::nullopt;
  return Json::Object(
      {{"link", SeriesLink(series.id)},
       {"where", DescribeLocation(series.key)},
       {"own", is_own},
       {"value", median ? FormatFitted(*median, series.unit) : ""},
       {"baseline", baseline ? FormatFitted(*baseline, series.unit) : ""},
       {"shift", percent ? (*percent < 0 ? "-" : "+") + FormatPercent(*percent) : ""}});
}

Page PeersPage(const PageContext& context) {
  constexpr std::size_t kPeersInPage = 100;
  const Series series = SeriesInParam(context);
  const std::vector<GroupMember> group = context.store.Open<PeerQueries>().GroupOf(series.id);
  const PageRange range = Paginate(context.request, group.size(), kPeersInPage);
  const auto trace = context.store.Open<TraceQueries>();
  const auto row = [&](const GroupMember& member) {
    return PeerRow(context.store.series().Get(member.series),
                   trace.LastMedian(member.series, TimePoint::min(), TimePoint::max()),
                   member.baseline, member.series == series.id);
  };
  return {"Peers in " + Label(series.key), kPeersPage,
          Json::Object({{"benchmark", Label(series.key)},
                        {"whereabouts", DescribeLocation(series.key)},
                        {"series_link", SeriesLink(series.id)},
                        {"size", Count(std::ssize(group), "like device")},
                        {"has_peers", group.size() > 1},
                        {"peers", Json::Array(range.Of(group), row)},
                        {"pager", range.pager}})};
}

}  // namespace benchwatch::daemon
