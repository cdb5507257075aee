#include "client/commands.h"
#include "client/common.h"
#include "client/selectors.h"
#include "core/base/text.h"
#include "core/rpc/question_client.h"

namespace benchwatch::client {
namespace {

ExitStatus PrintReport(const Settings& flags) {
  const bool html = flags.Choice("format", {"md", "html"}) == "html";
  const ReportRequest request{.selector = ReadSelector(flags),
                              .period = ReadPeriod(flags),
                              .device = std::string(Trim(flags.Text("device").value_or(""))),
                              .format = html ? ReportFormat::kHtml : ReportFormat::kMarkdown};
  if (flags.Has("device") && (request.device.empty() || !IsUtf8(request.device))) {
    throw flags.Mistake(
        "device", {"this does not name a card", "give the start of its id, or its serial number"});
  }
  Print(GetReport(FindDaemon(flags), request));
  return ExitStatus::kFine;
}

}  // namespace

Command ReportCommand() {
  return {
      .name = "report",
      .summary = "Write up the fleet's week, or one card for its vendor",
      .examples = {"benchwatch report --since 7d",
                   "benchwatch report --since 30d --label rack=r3 --format html > r3.html",
                   "benchwatch report --device GPU-5c1f02aa --format html > return.html"},
      .options = WithSelectorOptions(WithPeriodOptions(
          {{"--device", "ID",
            "Only this card: the start of its id, its serial number, or with --host its number"},
           {"--format", "md|html", "Markdown, or one HTML file that needs no other (md)"}})),
      .run = PrintReport};
}

}  // namespace benchwatch::client
