#include "jobs/kinds.h"

namespace benchwatch::jobs {

#define JOB_KIND(folder) \
  namespace folder {     \
  JobKind Kind();        \
  }
#include "jobs/kinds.def"
#undef JOB_KIND

JobKinds BuiltInKinds() {
  JobKinds kinds;
#define JOB_KIND(folder) kinds.push_back(folder::Kind());
#include "jobs/kinds.def"
  return kinds;
}

}  // namespace benchwatch::jobs
