#include <fmt/core.h>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/model/wording.h"
#include "core/report/terminal.h"

namespace benchwatch {

std::string RenderIncidents(const std::vector<Incident>& incidents) {
  std::string text;
  for (const Incident& incident : incidents) {
    text += fmt::format("#{} {} {}\n", incident.id, incident.resolved ? "resolved" : "OPEN",
                        Printable(Title(incident)));
    for (const std::string& line : EvidenceLines(incident)) text += "    " + Printable(line) + "\n";
    if (incident.resolved) {
      text += fmt::format("    resolved {} UTC, after {}\n", FormatSeconds(*incident.resolved),
                          FormatRoughly(*incident.resolved - incident.opened));
    }
  }
  return text;
}

}  // namespace benchwatch
