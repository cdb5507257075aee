#include "core/json/bisection_json.h"

#include "core/model/change.h"
#include "core/model/wording/bisection_wording.h"

namespace benchwatch {
namespace {

Json NullIfEmpty(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace

Json ToJson(const Bisection& bisection) {
  const bool is_found = bisection.outcome == BisectOutcome::kFound;
  const auto measured = [&bisection](const Json& value) {
    return IsConclusive(bisection) ? value : Json();
  };
  const SeriesKey& key = bisection.series.key;
  return Json::Object(
      {{"outcome", ToString(bisection.outcome)},
       {"first_bad", is_found ? Json(bisection.bad.hash) : Json()},
       {"subject", is_found ? Json(bisection.bad.subject) : Json()},
       {"link", NullIfEmpty(LinkOf(bisection))},
       {"good", bisection.good.hash},
       {"bad", bisection.bad.hash},
       {"commits", bisection.commits},
       {"steps", bisection.steps},
       {"runs", bisection.runs},
       {"host", NullIfEmpty(bisection.host)},
       {"device", NullIfEmpty(key.device)},
       {"benchmark", NullIfEmpty(key.benchmark)},
       {"params", key.params},
       {"metric", measured(key.metric)},
       {"unit", measured(bisection.series.unit)},
       {"good_level", measured(bisection.good_level)},
       {"bad_level", measured(bisection.bad_level)},
       {"change_percent", measured(PercentChange(bisection.good_level, bisection.bad_level))},
       {"same_program", bisection.same_program},
       {"detail", NullIfEmpty(bisection.detail)}});
}

Json ToJson(const FollowedBranch& branch) {
  return Json::Object({{"job", branch.job},
                       {"repository", branch.repository},
                       {"branch", NullIfEmpty(branch.branch)},
                       {"head", NullIfEmpty(branch.head.hash)},
                       {"waiting", branch.waiting},
                       {"unbuildable", branch.unbuildable},
                       {"activity", NullIfEmpty(branch.activity)},
                       {"problem", NullIfEmpty(branch.problem)}});
}

}  // namespace benchwatch
