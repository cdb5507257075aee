#pragma once

namespace benchwatch {

// Raises this process's limit on open descriptors, usually 1024, as far as it may.
void AllowManyDescriptors();

}  // namespace benchwatch
