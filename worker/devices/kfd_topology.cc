#include "worker/devices/kfd_topology.h"

#include <fmt/core.h>

#include <charconv>
#include <cstdint>
#include <map>

#include "core/base/text.h"
#include "core/os/files.h"
#include "worker/devices/gpu/partitions.h"

namespace benchwatch::worker {
namespace {

// Such a file has a name and a number on each line.
std::map<std::string, std::uint64_t> ReadProperties(const std::string& file) {
  std::map<std::string, std::uint64_t> properties;
  for (const std::string& line : Split(ReadSystemFile(file).value_or(""), "\n")) {
    const std::size_t space = line.find(' ');
    if (space == std::string::npos) continue;
    std::from_chars(&line[space + 1], line.data() + line.size(), properties[line.substr(0, space)]);
  }
  return properties;
}

// Drivers put a partition's number either in place of the PCI function or in the highest four bits.
void Locate(KfdNode& node, std::uint64_t domain, std::uint64_t location, const std::string& sysfs) {
  const std::string slot = fmt::format("{:04x}:{:02x}:{:02x}.", domain, (location >> 8U) & 0xFFU,
                                       (location >> 3U) & 31U);
  const std::uint64_t function = location & 7U;
  const auto mode =
      ReadSystemFile(fmt::format("{}/bus/pci/devices/{}0/current_compute_partition", sysfs, slot));
  const bool is_split = IsSplitMode(mode.value_or(""));
  node.pci_address = slot + std::to_string(is_split ? 0 : function);
  node.partition = is_split ? static_cast<int>(function | (location >> 28U)) : 0;
}

}  // namespace

std::vector<KfdNode> KfdNodes(const std::string& sysfs) {
  const std::string topology = sysfs + "/class/kfd/kfd/topology/nodes";
  std::map<std::int64_t, KfdNode> by_number;
  for (const std::string& number : ListFolder(topology)) {
    const std::string folder = fmt::format("{}/{}", topology, number);
    auto properties = ReadProperties(folder + "/properties");
    KfdNode node{.kernel_id = ReadSystemFile(folder + "/gpu_id").value_or("0")};
    // A CPU has the id 0. The kernel hides the properties of a GPU that a container may not use.
    if (node.kernel_id == "0" || properties.empty()) continue;
    Locate(node, properties["domain"], properties["location_id"], sysfs);
    if (const std::uint64_t id = properties["unique_id"])
      node.unique_id = fmt::format("{:016x}", id);
    // The kernel gives gfx90a as 90010.
    if (const std::uint64_t version = properties["gfx_target_version"]) {
      node.architecture =
          fmt::format("gfx{}{:x}{:x}", version / 10000, version / 100 % 100, version % 100);
    }
    node.render_minor = static_cast<int>(properties["drm_render_minor"]);
    node.memory_bus_bits =
        static_cast<int>(ReadProperties(folder + "/mem_banks/0/properties")["width"]);
    by_number[ParseInteger(number).value_or(0)] = std::move(node);
  }
  std::vector<KfdNode> nodes;
  nodes.reserve(by_number.size());
  for (auto& [number, node] : by_number) nodes.push_back(std::move(node));
  return nodes;
}

}  // namespace benchwatch::worker
