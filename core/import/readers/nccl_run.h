#pragma once

// What the readers of nccl-tests' and rccl-tests' text, JSON and CSV share, so that every format of
// one run gives the same series.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/import/parsing/source.h"

namespace benchwatch {

// How a run was started, as far as its output says.
struct NcclSetup {
  std::string collective;  // Empty if the output does not name it.
  std::optional<TimePoint> time;
  std::int64_t ranks = 0;
  std::int64_t nodes = 0;          // Used where `hosts` is empty. 0 if it is unknown.
  std::vector<std::string> hosts;  // Of each rank or process, the first rank's first.
  std::string gpu;
  std::size_t groups = 1;  // Communicators that run side by side.
  bool uses_graphs = false;
  bool is_blocking = false;
  bool is_unaligned = false;
  std::int64_t aggregated_iterations = 1;
};

// One size of one collective, either in place or out of place.
struct NcclTiming {
  TextMap params;  // The size, type, redop and root, as they were printed.
  bool in_place = false;
  bool is_cpu_time = false;
  std::optional<double> microseconds;  // Nothing if the program printed "nan".
  NumberMap rates;                     // "algbw" and "busbw".
  std::optional<double> largest_error;
  std::string wrong;  // What was wrong with the output. Empty if nothing was.
};

// "all_reduce" for "./build/all_reduce_perf" and for "AllReduce".
std::string CollectiveName(std::string_view program);

// "2.28.3" for 22803. Empty unless `code` is a number.
std::string NcclVersion(std::string_view code);

// Says what was wrong, given the cell under "#wrong". Empty if nothing was, or nothing was checked.
// Throws DamagedOutputError if the cell is no count.
std::string DescribeWrongElements(const std::string& cell, const Source& source);

// The results of one start of the program.
class NcclRun {
 public:
  explicit NcclRun(Source& source);

  // Fill this in before adding results.
  NcclSetup& setup() { return setup_; }

  // A timing that repeats a series, as those of the sizes that print as 0 do, is another sample.
  // One without a time is left out with a warning, unless it is wrong.
  void Add(const NcclTiming& timing);

  // The run says that its output was wrong. Unless a row has said so, every result is wrong.
  void MarkWrong(const std::string& detail);

  // The run has checked its average bus bandwidth against NCCL_TESTS_MIN_BW.
  void AddLimitCheck(double bandwidth, bool passed);

  // The run did not finish. `cause` is its error message, if it printed one.
  void AddCrash(const std::string& cause);

 private:
  Measurement Common();
  Measurement& AddWithoutRanks();
  [[nodiscard]] std::int64_t CountNodes() const;
  [[nodiscard]] TextMap SetupParams() const;

  Source& source_;
  std::size_t first_;
  NcclSetup setup_;
  std::optional<Measurement> common_;  // Made from the setup when the first result is added.
  bool found_wrong_ = false;
  std::map<SeriesKey, std::size_t> positions_;
};

}  // namespace benchwatch
