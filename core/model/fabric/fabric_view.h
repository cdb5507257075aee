#pragma once

// What `benchwatch fabric` and the dashboard show of the links between machines and within one.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/time.h"
#include "core/model/selection/selector.h"
#include "core/model/series.h"

namespace benchwatch {

// Each is worse than the one before. The numbers are sent as they are.
enum class LinkState {
  kGood = 1,
  kCleared = 2,  // Its latest test was bad, but both ends have been good with others since.
  kSlow = 3,
  kFailed = 4,
  kWrong = 5,
};

std::string_view ToString(LinkState state);

struct FabricQuery {
  Selector selector;
  std::string group;  // "rack r3", or just "r3". Empty for all.
  // Of the machines that these select, `count` from the position `first` on. 0 means all.
  int first = 0;
  int count = 0;
};

// A row, and the column of the same number.
struct MatrixLine {
  std::string name;
  std::string host;   // If it is one machine.
  std::string group;  // If it is one whole group.
  // Its machines' positions, as in FabricQuery, if it is a block of them.
  int first = 0;
  int count = 0;
};

// The worst of the links from a row to a column.
struct MatrixCell {
  int row = 0;
  int column = 0;
  LinkState state = LinkState::kGood;
  std::optional<double> value;
  std::string link;  // "node1 mlx5_0:1 to node2 mlx5_0:1"
  TimePoint time;
  SeriesId series = 0;
};

struct LinkMatrix {
  std::string title;
  std::string unit;
  std::vector<MatrixLine> lines;
  std::vector<MatrixCell> cells;  // In the order of row and column. Untested links have none.
};

struct NicRow {
  std::string host;
  std::string device;
  std::string group;
  std::string state;    // "good", "suspect", "faulty", "affected" or "untested".
  std::string problem;  // For the third and the fourth.
  std::string partner;  // With `figures` and `time`, of its latest test.
  std::string figures;
  std::optional<TimePoint> time;
  SeriesId series = 0;
};

struct FabricView {
  TimePoint time;
  int hosts = 0;  // How many of the selected machines have been paired.
  int troubled_nics = 0;
  std::vector<LinkMatrix> pairs;  // One for each job.
  // All NICs if one machine is selected, and otherwise the worst of those that are not good.
  std::vector<NicRow> nics;

  // These two are set only if one machine is selected.
  std::vector<LinkMatrix> gpu_links;
  bool has_offer = false;  // Its agent has a job that needs a partner.
};

}  // namespace benchwatch
