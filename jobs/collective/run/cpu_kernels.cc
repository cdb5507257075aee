#include "jobs/collective/run/kernels.h"

namespace benchwatch::jobs::collective {

void FillContents::RunOnCpu() const {
  for (std::size_t i = 0; i < count; ++i) data[i] = ElementOf(contents, i);
}

void CheckContents::RunOnCpu() const {
  for (std::size_t i = 0; i < count; ++i) {
    if (data[i] != ElementOf(contents, i)) tally->Add(i);
  }
}

}  // namespace benchwatch::jobs::collective
