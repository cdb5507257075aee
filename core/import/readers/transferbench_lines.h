#pragma once

// The lines that TransferBench's tests and its presets' tables have in common.

#include "core/import/parsing/source.h"

namespace benchwatch {

// Adds the version or the setting that `line` gives, if any, to `environment`.
inline void ReadTransferBenchSetting(std::string_view line, TextMap& environment) {
  constexpr std::size_t kMostSettings = 100;
  static const Regex setting(R"(^([A-Z][A-Z0-9_]+) *[=,] *(\S+?) *[:,])");
  if (const auto version = After(line, "TransferBench v")) environment["transferbench"] = *version;
  if (const auto parts = setting.Find(line); parts && environment.size() < kMostSettings) {
    environment[std::string((*parts)[1])] = (*parts)[2];
  }
}

// Replaces bars, box lines and commas with single blanks, so that all layouts read alike.
inline std::string WithoutSeparators(std::string_view line) {
  // Split takes the box line's three bytes one by one, which harms no row of figures.
  return Join(Split(line, " \t|,\u2502"), " ");
}

}  // namespace benchwatch
