#pragma once

// The table of devices by benchmark on the fleet's page.

#include <set>
#include <span>
#include <string>
#include <vector>

#include "daemon/web/decisions/in_force.h"
#include "daemon/web/fleet.h"

namespace benchwatch::daemon {

// Which devices and benchmarks the request's filters let through.
class GridFilter {
 public:
  GridFilter(const HttpRequest& request, const FleetReader& fleet)
      : fleet_(fleet), words_(request.Param("benchmark")) {}

  // `benchmark` is a position in FleetReader::benchmarks.
  bool HasBenchmark(std::size_t benchmark);
  [[nodiscard]] bool HasDevice(const FleetDevice& device) const;
  // Call this before HasDevice.
  void SetModels(std::set<std::string> models) { models_ = std::move(models); }

 private:
  const FleetReader& fleet_;
  std::string words_;
  std::vector<bool> chosen_;
  std::set<std::string> models_;
};

// Whether `text` has each of `words`, in any case.
bool HasWords(const std::string& text, const std::string& words);

// "silent for 5m", "busy: ...", or "".
std::string AgentState(const FleetHost& host, TimePoint now);

// Sets the columns and the blocks of fleet.html, for the hosts with these `names`.
void AddGrid(const PageContext& context, FleetReader& fleet, GridFilter& filter,
             DecisionsInForce& in_force, const std::vector<std::string>& names, bool against_peers,
             Json& values);

}  // namespace benchwatch::daemon
