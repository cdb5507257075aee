#include "daemon/incidents/severity.h"

#include <algorithm>

#include "daemon/store/selection.h"

namespace benchwatch::daemon {

Severity SeverityUnderRules(Store& store, const Rules& rules, const Incident& incident,
                            std::span<const Finding> findings) {
  const Severity own = store.incidents().OwnSeverity(incident.id);
  if (!rules.SetsSeverity()) return own;
  Selection selection = store.Open<SelectionQueries>().Select({});
  Severity highest = Severity::kInfo;
  for (const Finding& finding : findings) {
    const SeriesKey& key = finding.series.key;
    const std::string model = finding.model.empty() && !key.device.empty()
                                  ? selection.ModelOf(key.host, key.device, finding.series.id)
                                  : finding.model;
    const TextMap labels =
        rules.NeedsLabels() ? store.Open<SelectionQueries>().FactsOf(key.host).labels : TextMap();
    highest = std::max(
        highest, rules.SeverityFor(incident.kind, finding.series, model, labels).value_or(own));
  }
  return highest;
}

}  // namespace benchwatch::daemon
