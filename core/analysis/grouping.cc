#include "core/analysis/grouping.h"

#include <algorithm>

namespace benchwatch {
namespace {

constexpr int kWindowRuns = 3;

// A job that is wrong or fails from its first run has no spacing to count in.
constexpr Duration kWindowWithoutSpacing = std::chrono::minutes(5);

}  // namespace

bool SharesCause(const Incident& incident, IncidentKind kind, const SeriesKey& key,
                 const Trouble& trouble) {
  if (incident.kind != kind || incident.host != key.host || incident.branch != key.branch) {
    return false;
  }
  const Duration window = trouble.run_spacing > Duration::zero() ? kWindowRuns * trouble.run_spacing
                                                                 : kWindowWithoutSpacing;
  return std::chrono::abs(trouble.first_bad.time - incident.since) <= window;
}

}  // namespace benchwatch
