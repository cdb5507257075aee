#include "core/model/wording/incident_ending.h"

#include <set>

#include "core/base/collect.h"
#include "core/base/text.h"

namespace benchwatch {

std::string HowItEnded(const Incident& incident) {
  if (!incident.resolved) return "";
  std::set<Closure> closures;
  for (const Finding* finding : CurrentFindings(incident)) closures.insert(finding->closure);
  if (closures == std::set{Closure::kRecovered}) return "";
  if (closures == std::set{Closure::kRetired}) return "retired, not recovered";
  const auto words = Collect(closures, [](Closure one) { return std::string(ToString(one)); });
  return words.size() == 1 ? words.front() : "partly " + Join(words, ", partly ");
}

}  // namespace benchwatch
