#include "daemon/questions/reports.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/base/url.h"
#include "daemon/store/selection.h"

namespace benchwatch::daemon {

std::string WriteReport(const QuestionContext& context, const ReportRequest& request) {
  const Period& period = request.period;
  if (period.since &&
      (*period.since > context.now || (period.until && period.since >= period.until))) {
    throw InputError("since",
                     {fmt::format("a report cannot begin at {} UTC, which is after its end",
                                  FormatSeconds(*period.since)),
                      "give an earlier time, such as 7d for 7 days ago"});
  }
  // A report on no machine would read as good news.
  if (request.device.empty() && !request.selector.empty() &&
      context.store.Open<SelectionQueries>()
          .Select(request.selector)
          .Hosts(/*retired_too=*/true)
          .empty()) {
    throw InputError({"nothing matches " + ToString(request.selector),
                      "see which hosts there are with `benchwatch status`"});
  }
  const Document document = request.device.empty() ? FleetReport(context, request.selector, period)
                                                   : DeviceReport(context, request);
  return request.format == ReportFormat::kHtml ? RenderHtml(document) : RenderMarkdown(document);
}

std::string LinkToReport(const std::string& public_url, const Selector& selector,
                         const Period& period) {
  if (public_url.empty()) return "";
  std::vector<std::string> labels;
  labels.reserve(selector.labels.size());
  for (const auto& [name, value] : selector.labels) {
    labels.push_back(fmt::format("{}={}", name, value.empty() ? "*" : value));
  }
  return public_url + "/" +
         Link("report.html", {{"since", period.since ? FormatTime(*period.since) : ""},
                              {"until", period.until ? FormatTime(*period.until) : ""},
                              {"host", selector.hosts},
                              {"label", Join(labels, " ")},
                              {"model", selector.model}});
}

}  // namespace benchwatch::daemon
