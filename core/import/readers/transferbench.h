#pragma once

// What the readers of TransferBench's tests and of its presets' tables share.

#include <string>
#include <string_view>

#include "core/import/parsing/source.h"

namespace benchwatch {

// `line` with single blanks for its bars, box lines and commas, so that all layouts read alike.
std::string WithoutSeparators(std::string_view line);

// Adds the version or the setting that `line` gives, if any, to `environment`.
void ReadTransferBenchSetting(std::string_view line, TextMap& environment);

// Adds the cells of the presets' tables, each as a copy of `common` with its params and rate.
void ReadTransferBenchTables(const Measurement& common, Source& source);

}  // namespace benchwatch
