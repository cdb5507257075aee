#pragma once

#include <string>
#include <vector>

namespace benchwatch::worker {

// One of AMD's GPUs as the kernel's compute driver lists it: a whole card, or one partition of it.
struct KfdNode {
  std::string kernel_id;    // The `gpu_id` by which processes' queues name it.
  std::string unique_id;    // In hexadecimal. Empty if the card has none.
  std::string pci_address;  // Of the card.
  int partition = 0;
  std::string architecture;  // Such as "gfx942".
  int memory_bus_bits = 0;
  int render_minor = 0;  // The number of its file /dev/dri/renderD*.
};

// The GPUs that this process may use, in the order in which ROCm numbers them.
std::vector<KfdNode> KfdNodes(const std::string& sysfs);

}  // namespace benchwatch::worker
