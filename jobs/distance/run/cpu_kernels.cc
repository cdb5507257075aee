#include "jobs/distance/run/kernels.h"

namespace benchwatch::jobs::distance {
namespace {

struct SingleThread {
  [[nodiscard]] int rank() const { return 0; }
  [[nodiscard]] int size() const { return 1; }
  bool Any(bool flag) const { return flag; }
};

}  // namespace

void DistanceWork::RunOnCpu() const { SolveDistances(*this, SingleThread()); }

}  // namespace benchwatch::jobs::distance
