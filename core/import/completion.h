#pragma once

// The steps that complete and check results, whether their file is read whole or in pieces.

#include <vector>

#include "core/import/result_file.h"

namespace benchwatch {

// Fills the empty fields of `measurement` from the user's flags.
void FillIn(Measurement& measurement, const ReadingSettings& settings);

// Moves the results into the pool that `settings` names.
void JoinPool(std::vector<ReadResult>& results, const ReadingSettings& settings);

// Throws InputError if the result cannot be stored, whatever the other results are.
void CheckResult(const ReadResult& result);

// Throws the InputError for a file that holds no results.
[[noreturn]] void RefuseEmpty(const std::string& name);

// The name of the file at `path` in messages.
std::string NameOfInput(const std::string& path);

}  // namespace benchwatch
