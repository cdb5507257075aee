#pragma once

// What every kind of job has in common.

#include <optional>
#include <string>
#include <vector>

#include "core/config/settings.h"
#include "core/model/host.h"
#include "core/model/measurement.h"

namespace benchwatch {

// A setting of a job kind: a key in the agent's config, and a flag of `benchwatch run`.
struct JobKey {
  std::string name;
  std::string value;  // What the help calls its value.
  std::string help;
  std::vector<std::string> variables;  // `benchwatch run` also takes it from these.
  bool is_list = false;                // Its items are kept apart, whatever they hold.
};

// Which devices a job is given to, unless the user chooses.
enum class DeviceUse {
  kCpu,
  kCpuUnlessChosen,
  kGpus,
  kGpusOrElseCpu,
  kAll,
  kNamesItsOwn,  // It runs once for the machine, as the CPU's.
};

// Where a job runs: its own device, and all of the machine's.
struct Site {
  const Device& device;
  const std::vector<Device>& devices;
};

// Where a result is shown in a matrix.
struct Cell {
  std::string matrix;
  std::string row;
  std::string column;
};

// A part of a job that is measured in one go, under its own deadline.
struct Step {
  std::vector<Measurement> results;  // Still blank.
  std::vector<std::string> lines;    // The first results in the user's terms, if those differ.
  std::vector<Cell> cells;           // For the first results, if they belong in a matrix.
  std::vector<std::string> remarks;  // The user's own words, to be shown with it.
};

// Throws InputError, blaming `place`, if `device` could not hold `bytes` even if it were idle.
void CheckFits(double bytes, const Device& device, const std::string& place);

}  // namespace benchwatch
