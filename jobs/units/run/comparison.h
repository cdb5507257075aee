#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/model/measurement.h"
#include "jobs/units/run/kernels.h"

namespace benchwatch::jobs::units {

// The records of the units that did the work in one run, by their ids.
using UnitRecords = std::map<int, UnitRecord>;

// The cycles of the median unit. Zero if no unit was timed.
double MedianCycles(const UnitRecords& records);

// What there is to know about a device's units in order to compare them.
struct UnitSet {
  int count = 0;
  std::function<std::string(int id)> name_of;
  // Units of one model should be equally fast. One whose model is empty is never called slow.
  std::function<std::string(int id)> model_of;
  double slow_ratio = 1;  // A slow unit needs more than this many times the median unit's cycles.
};

UnitSet UnitsOfGpu(const std::string& backend, int count);
// `sysfs` is usually "/sys".
UnitSet UnitsOfHost(const std::vector<int>& cpus, const std::string& sysfs);

// Compares the units over several runs of one kind of work. One wrong checksum makes a unit wrong,
// but it is slow only if it is slow in every run.
class UnitComparison {
 public:
  explicit UnitComparison(UnitSet set) : set_(std::move(set)) {}

  void AddChecksums(const UnitRecords& records, Checksum expected);
  void AddCycles(const UnitRecords& records);

  // Whether more runs could change the result: a unit seems slow, or has not been reached.
  [[nodiscard]] bool IsInDoubt() const;

  [[nodiscard]] bool HasWrongUnit() const { return !WrongUnits().empty(); }

  // Sets the outcome, the detail and the figures about units.
  void ApplyTo(Measurement& result) const;

 private:
  struct WrongChecksum {
    Checksum found = 0;
    Checksum expected = 0;
    int right_units = 0;  // In the same run.
  };

  struct History {
    int runs = 0;
    int wrong_runs = 0;
    std::optional<WrongChecksum> first_wrong;
    std::vector<double> ratios;  // Of its cycles to those of the median unit of its model.
  };

  [[nodiscard]] std::vector<int> WrongUnits() const;
  [[nodiscard]] std::vector<int> SlowUnits() const;
  [[nodiscard]] std::string DescribeWrong(const std::vector<int>& ids) const;
  [[nodiscard]] std::string DescribeSlow(const std::vector<int>& ids) const;
  [[nodiscard]] std::string NameOthers(const std::vector<int>& ids) const;

  UnitSet set_;
  std::map<int, History> histories_;
};

}  // namespace benchwatch::jobs::units
