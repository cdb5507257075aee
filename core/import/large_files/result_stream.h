#pragma once

#include <functional>
#include <string>

#include "core/import/result_file.h"

namespace benchwatch {

// Gives `take` the results that ReadResultFile returns, one at a time. A large file of result lines
// or of our CSV is read in pieces, with temporary files, so that it takes little memory; other
// formats are read whole. The caller must check that the runs of a series have like units.
//
// Throws InputError for a bad file, of which `take` may have been given results by then, and
// StoreError if a temporary file cannot be written.
void StreamResultFile(const std::string& path, const ReadingSettings& settings,
                      const std::function<void(ReadResult)>& take);

}  // namespace benchwatch
