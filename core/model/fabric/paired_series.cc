#include "core/model/fabric/paired_series.h"

#include "core/model/result_rules.h"

namespace benchwatch {

bool IsPairedSeries(const SeriesKey& key) {
  const ResultRules* rules = FindResultRules(key.benchmark);
  return rules != nullptr && rules->has_partner && key.params.contains("method") &&
         !key.params.contains("partner");
}

}  // namespace benchwatch
