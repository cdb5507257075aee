#pragma once

#include "agent/worker/devices/backend.h"

namespace benchwatch {

// What is measured where there is no BLAS library.
void PortableGemm(const GemmShape& shape, const GemmBuffers& buffers);

void CpuReferenceGemm(const GemmShape& shape, const GemmBuffers& buffers, ErrorBound bound);

}  // namespace benchwatch
