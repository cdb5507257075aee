#include "daemon/watch/import_guard.h"

#include <fmt/core.h>

namespace benchwatch::daemon {

ImportGuard::ImportGuard(IncidentStore& incident_store, const Series& series,
                         const SeriesState& state)
    : history_until_(state.history_until()),
      live_since_(state.live_since()),
      latest_(state.latest().value_or(RunPlace()).time) {
  if (!state.is_live()) return;
  for (const auto& [kind, acceptance] :
       {std::pair(IncidentKind::kRegression, Decision::kAcceptLevel),
        {IncidentKind::kWrongAnswer, Decision::kAcceptOutcomes},
        {IncidentKind::kFailingJob, Decision::kAcceptOutcomes},
        {IncidentKind::kSlowerThanPeers, Decision::kAcceptPeers},
        {IncidentKind::kCounterChange, Decision::kAcceptCounters}}) {
    for (IncidentFinding& entry : incident_store.FindingsOf(series, kind)) {
      if (entry.finding.closed || entry.finding.held_back) continue;
      announced_.emplace_back(std::move(entry), acceptance);
    }
  }
}

std::optional<Problem> ImportGuard::FindFault(const Measurement& run) const {
  for (const auto& [entry, acceptance] : announced_) {
    // An earlier retirement was ended by the runs that followed it.
    const bool retires = run.decisions.Has(Decision::kRetire) && run.time >= latest_;
    if (!retires && !(run.decisions.Has(acceptance) && run.time >= entry.finding.began)) continue;
    return Problem{
        fmt::format("this run carries a decision that would close incident #{}", entry.incident),
        "an import closes nothing; close it with `benchwatch accept` or `benchwatch retire` first"};
  }
  return std::nullopt;
}

bool ImportGuard::MustNotBeHistory(TimePoint time) const {
  return !announced_.empty() && history_until_ && time >= history_until_ && time < live_since_;
}

}  // namespace benchwatch::daemon
