#pragma once

// The steps of ParseResults, for reading a file in pieces. This header is for this folder alone.

#include <vector>

#include "core/import/result_file.h"

namespace benchwatch {

// Gives a measurement what the user's flags say and it lacks.
void FillIn(Measurement& measurement, const ReadingSettings& settings);

// Moves the results into the pool that `settings` names.
void JoinPool(std::vector<ReadResult>& results, const ReadingSettings& settings);

// Throws InputError if the result cannot be stored, whatever the other results are.
void CheckAlone(const ReadResult& result);

// Throws the InputError for a file that holds no results.
[[noreturn]] void RefuseEmpty(const std::string& name);

// What messages call the file at `path`.
std::string NameOfInput(const std::string& path);

}  // namespace benchwatch
