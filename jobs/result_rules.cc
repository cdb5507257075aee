#include "core/model/result_rules.h"

#include <algorithm>

namespace benchwatch::jobs {

#define JOB_KIND(folder) \
  namespace folder {     \
  ResultRules Rules();   \
  }
#include "jobs/kinds.def"
#undef JOB_KIND

}  // namespace benchwatch::jobs

const benchwatch::ResultRules* benchwatch::FindResultRules(std::string_view kind) {
  static const std::vector<ResultRules> all{
#define JOB_KIND(folder) jobs::folder::Rules(),
#include "jobs/kinds.def"
  };
  const auto found = std::ranges::find(all, kind, &ResultRules::kind);
  return found == all.end() ? nullptr : &*found;
}
