#include "jobs/common/run/step_run.h"

namespace benchwatch::jobs {

#define JOB_KIND(folder)       \
  namespace folder {           \
  JobKind Kind();              \
  void Measure(StepRun& step); \
  }
#include "jobs/kinds.def"
#undef JOB_KIND

MeasureFunctions BuiltInMeasureFunctions() {
  MeasureFunctions functions;
#define JOB_KIND(folder) functions[folder::Kind().name] = folder::Measure;
#include "jobs/kinds.def"
  return functions;
}

}  // namespace benchwatch::jobs
