#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// The raw samples of each run, in order of arrival. Their age is counted in the daemon's uptime,
// so that a clock that is set wrong cannot make them old.
class SampleTable : public TableBase {
 public:
  using TableBase::TableBase;

  void Add(std::int64_t sequence, std::int64_t uptime, std::span<const double> samples);
  // Returns the new uptime, in seconds. StoreConnection::PrepareForSamples must follow.
  std::int64_t AddUptime(std::chrono::seconds passed);
};

std::vector<double> DecodeSamples(std::string_view bytes);

}  // namespace benchwatch::daemon
