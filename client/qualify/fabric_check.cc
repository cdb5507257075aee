#include "client/qualify/fabric_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "client/qualify/remote_checks.h"
#include "core/model/fabric/paired_series.h"
#include "core/model/selection/host_list.h"
#include "core/rpc/fabric_client.h"

namespace benchwatch::client {

void AddFabricCheck(const Address& daemon, HostVerdict& host, ProgressLine& progress,
                    const std::stop_token& stop) {
  const std::string only_host = HostListOf({host.host});
  try {
    if (stop.stop_requested() || !GetFabric(daemon, {.selector = {.hosts = only_host}}).has_offer)
      return;
  } catch (const Error&) {
    return;  // An older daemon pairs nobody, and one that does not answer has a note already.
  }
  // The daemon does not take an order with such an id for the host's latest verdict.
  const CheckOrder order{
      .id = "check-" + host.id, .job = kFabricCheck, .remaining = std::chrono::minutes(6)};
  try {
    for (const HostVerdict& fabric :
         RunRemoteChecks(daemon, only_host, order, std::nullopt, progress, stop)) {
      if (fabric.devices.empty() && fabric.notes.empty()) {
        host.notes.emplace_back("The test of the fabric did not end.");
      }
      host.notes.insert(host.notes.end(), fabric.notes.begin(), fabric.notes.end());
      host.devices.insert(host.devices.end(), fabric.devices.begin(), fabric.devices.end());
      if (!fabric.devices.empty()) host.verdict = std::max(host.verdict, fabric.verdict);
    }
  } catch (const Error& error) {
    host.notes.push_back(fmt::format("The fabric was not tested: {}.", error.problem().cause));
  }
}

}  // namespace benchwatch::client
