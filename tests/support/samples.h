#pragma once

// Inputs and short descriptions for the tests of result files.

#include <string>
#include <vector>

#include "core/import/result_file.h"
#include "tests/support/helpers.h"

namespace benchwatch {

std::string Fixture(const std::string& name);

// Without warnings on stderr.
std::vector<Measurement> Parsed(const std::string& text, ReadingSettings settings = {});

// The warnings that reading `text` gives.
std::vector<std::string> Warnings(const std::string& text, ReadingSettings settings = {});

// `text` with `to` in place of the first `from`. Throws std::out_of_range if there is none.
std::string Edited(std::string text, std::string_view from, std::string_view to);

// Each result as "LABEL: SAMPLES UNIT", or with its outcome if that is not ok.
std::vector<std::string> Described(const std::vector<Measurement>& results);

// One GEMM in an rrperf run directory.
struct RrperfGemm {
  int size = 1024;
  double nanoseconds = 1000;
  std::string more;  // Further keys of its solution: "a: 1, b: 2".
};

// Writes the directory of a run `day` days after kStart, as that `generation` of rrperf would, and
// returns its path.
std::string WriteRrperfRun(const std::string& parent, int day, int generation,
                           const std::vector<RrperfGemm>& gemms);

}  // namespace benchwatch
