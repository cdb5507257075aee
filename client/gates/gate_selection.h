#pragma once

#include <string>
#include <vector>

#include "core/config/command_line.h"
#include "core/model/measurement.h"
#include "core/model/selection/period.h"

namespace benchwatch::client {

// The selectors that every command has, for `compare` and `check`. Their --host also names the host
// of files that name none, and then it selects nothing.
class GateSelection {
 public:
  // --label, --model, --since and --until.
  static std::vector<Option> Options();

  // Throws InputError for a bad selector or time.
  GateSelection(const Settings& flags, bool reads_files);

  [[nodiscard]] const Period& period() const { return period_; }

  // For the daemon. A `host_side` such as "host:gpu[01-04]" takes the place of --host.
  [[nodiscard]] SeriesFilter Filter(const std::string& host_side = "") const;

  // These two are for results from files. Only the daemon knows labels, so --label asks it.
  void KeepSelectedMachines(std::vector<Measurement>& results,
                            const std::string& host_side = "") const;
  void KeepPeriod(std::vector<Measurement>& results) const;

  // The error for a side that the selectors have left empty.
  [[nodiscard]] static Error NothingSelected(const std::string& side);

 private:
  [[nodiscard]] Selector SelectorFor(const std::string& host_side) const;

  const Settings& flags_;
  Selector selector_;
  Period period_;
};

}  // namespace benchwatch::client
