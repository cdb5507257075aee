// The verdicts on a host's page, and the page of one verdict.

#include <fmt/core.h>

#include "core/model/wording/series_names.h"
#include "core/report/verdict/verdict_report.h"
#include "daemon/web/pages.h"

namespace benchwatch::daemon {

bool AddVerdicts(const PageContext& context, const std::string& host, Json& values) {
  constexpr std::size_t kInPage = 5;
  const std::vector<HostVerdict> latest = context.store.verdicts().Latest(
      host, static_cast<int>(ItemsToRead(context.request, kInPage, "verdicts")));
  const PageRange range = PaginateRead(context.request, latest.size(), kInPage, "verdicts");
  Json rows = Json::Array();
  for (const OpenCheck& check : context.store.verdicts().OpenOn(host)) {
    rows.Append(Json::Object({{"verdict", "under way"},
                              {"tone", "busy"},
                              {"level", check.verdict.level},
                              {"why", check.verdict.why},
                              {"when", Ago(check.verdict.began, context.now)}}));
  }
  for (const HostVerdict& verdict : range.Of(latest)) {
    Json troubles = Json::Array();
    for (const DeviceVerdict& device : verdict.devices) {
      if (device.verdict == Verdict::kPass || device.reasons.empty()) continue;
      troubles.Append(Json::Object({{"device", ShortDevice(device.device)},
                                    {"reason", device.reasons.front()},
                                    {"next_step", device.next_step}}));
    }
    rows.Append(
        Json::Object({{"verdict", ToString(verdict.verdict)},
                      {"tone", ToneOf(verdict.verdict)},
                      {"level", verdict.level},
                      {"why", verdict.why},
                      {"when", Ago(verdict.ended.value_or(verdict.began), context.now)},
                      {"troubles", troubles},
                      {"report", Link("verdict.html", {{"host", host}, {"id", verdict.id}})}}));
  }
  const bool any = !rows.Items().empty();
  values.Set("has_verdicts", any);
  values.Set("verdicts", rows);
  values.Set("verdict_pages", range.Part());
  return any;
}

std::string VerdictDocument(const PageContext& context) {
  const std::string host = context.request.Param("host");
  const auto verdict = context.store.verdicts().Find(host, context.request.Param("id"));
  if (verdict && verdict->ended) return RenderVerdictPage({&*verdict, 1});
  throw NotFound(
      {fmt::format("host \"{}\" has no such verdict", host), "its page lists the latest ones"});
}

}  // namespace benchwatch::daemon
