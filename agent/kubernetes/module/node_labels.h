#pragma once

#include <string>
#include <vector>

#include "core/model/series.h"

namespace benchwatch::agent::kubernetes {

// Every heartbeat carries the labels, and Kubernetes allows each one 380 bytes.
inline constexpr std::size_t kMostNodeLabels = 64;

struct ChosenLabels {
  TextMap labels;
  std::string problem;  // Says if there were too many.
};

// Takes each label whose name the last matching pattern does not leave out with a "!". Of too many,
// those without a prefix go first, since they are the site's own.
ChosenLabels ChooseLabels(const TextMap& all, const std::vector<std::string>& patterns);

// The labels are kept in a file, so that an agent which starts while the API server is down keeps
// its place in the fleet's suite and rules. A missing or damaged file has none.
TextMap LoadLabels(const std::string& file);
// Throws Error.
void SaveLabels(const std::string& file, const TextMap& labels);

}  // namespace benchwatch::agent::kubernetes
