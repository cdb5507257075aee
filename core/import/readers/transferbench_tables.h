#pragma once

#include "core/import/parsing/source.h"

namespace benchwatch {

// Adds the cells of the presets' tables, each as a copy of `common` with its params and rate.
void ReadTransferBenchTables(const Measurement& common, Source& source);

}  // namespace benchwatch
