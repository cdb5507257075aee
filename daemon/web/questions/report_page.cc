#include "core/base/text.h"
#include "core/model/selection/host_list.h"
#include "daemon/questions/reports.h"
#include "daemon/web/questions/question_pages.h"
#include "daemon/web/questions/selector_params.h"

namespace benchwatch::daemon {

HttpResponse ReportResponse(const PageContext& context, const std::string& store_problem) {
  const HttpRequest& request = context.request;
  const bool is_html = request.path.ends_with(".html");
  const std::string text =
      WriteReport({context.store, context.queries.settings(), context.now, store_problem},
                  {.selector = SelectorOf(request),
                   .period = PeriodOf(request, context.now),
                   .device = std::string(Trim(request.Param("device"))),
                   .format = is_html ? ReportFormat::kHtml : ReportFormat::kMarkdown});
  // The document holds its own style, so that it can be saved as one file. It has no script.
  return {200,
          is_html ? "text/html; charset=utf-8" : "text/markdown; charset=utf-8",
          text,
          {{"Content-Security-Policy",
            "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"}}};
}

std::string DeviceReportLink(const std::string& host, const std::string& device) {
  return device.empty() ? ""
                        : Link("report.html", {{"device", device}, {"host", HostListOf({host})}});
}

}  // namespace benchwatch::daemon
