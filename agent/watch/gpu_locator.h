#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/model/hardware/hardware_event.h"
#include "core/model/host.h"

namespace benchwatch::agent {

// Names the GPU of an event where the daemon could not tell it from the event's address.
class GpuLocator {
 public:
  explicit GpuLocator(std::string sysfs) : sysfs_(std::move(sysfs)) {}

  // `watched` is `all` without the ignored GPUs. A card that has vanished is still known.
  void Update(const std::vector<Device>& all, const std::vector<Device>& watched);

  // Sets the event's device if that is an ignored GPU, the only GPU behind the PCIe bridge that
  // reports the error, or the only AMD GPU for one of amdgpu's lines that name none.
  void Locate(HardwareEvent& event) const;

 private:
  struct Card {
    std::string id;  // That of its first partition.
    bool is_amd = false;
    bool is_ignored = false;
    std::set<std::string> bridges;  // The addresses between it and the processor.
  };

  std::string sysfs_;
  std::map<std::string, Card> cards_;  // By PCI address.
};

}  // namespace benchwatch::agent
