#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/model/host.h"
#include "core/model/measurement.h"

namespace benchwatch {

// Where a job runs: its own device, and all of the machine's.
struct Site {
  const Device& device;
  const std::vector<Device>& devices;
  // The job will only be listed, so it may name devices that another machine has.
  bool dry_run = false;
};

// Where a result is shown in a matrix.
struct Cell {
  std::string matrix;
  std::string row;
  std::string column;
};

// A part of a job that is measured in one go, under its own deadline.
struct Step {
  std::vector<Measurement> results;    // Each has its series and unit, but no samples yet.
  bool has_unplanned_results = false;  // It may give further results, before the planned ones.

  // The remaining members only change what `benchwatch run` prints.
  std::vector<std::string> lines;    // The first results in the user's terms, if those differ.
  std::vector<Cell> cells;           // For the first results, if they belong in a matrix.
  std::vector<std::string> remarks;  // The user's own comments on this step.
  std::function<std::string(const Measurement&, double median)> note;  // Follows a good result.
};

// Returns the usable GPU with this number, or null.
const Device* FindGpu(const std::vector<Device>& devices, int index);

// Throws InputError, blaming `place`, if `device` could not hold `bytes` even if it were idle.
void CheckFits(double bytes, const Device& device, const std::string& place);

}  // namespace benchwatch
