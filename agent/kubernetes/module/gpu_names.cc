#include "agent/kubernetes/module/gpu_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/base/regex.h"
#include "core/base/text.h"
#include "core/job/gpu_visibility.h"
#include "core/os/files.h"
#include "worker/devices/kfd_topology.h"

namespace benchwatch::agent::kubernetes {
namespace {

// The number that the first group of `pattern` finds in `id`.
std::optional<std::int64_t> NumberIn(const std::string& id, const Regex& pattern) {
  const auto match = pattern.Find(id);
  return match ? ParseInteger(match->at(1)) : std::nullopt;
}

std::vector<Device> GpusWhere(const NodeHardware& hardware, const auto& is_wanted) {
  std::vector<Device> gpus;
  for (const Device& device : hardware.devices) {
    if (device.is_gpu() && is_wanted(device)) gpus.push_back(device);
  }
  return gpus;
}

// A partitioned card gives all of its partitions.
std::vector<Device> GpusOnCard(const std::string& pci_address, const NodeHardware& hardware) {
  return GpusWhere(hardware, [&](const Device& gpu) {
    return !pci_address.empty() && Lower(gpu.pci_address) == Lower(pci_address);
  });
}

// It has a folder for each card, named by the PCI address.
std::string NvidiaCardsFolder(const NodeHardware& hardware) {
  return hardware.proc + "/driver/nvidia/gpus";
}

// NVML numbers the cards by their addresses, whereas CUDA may put the fastest first.
std::vector<Device> NvidiaCardWithIndex(std::int64_t index, const NodeHardware& hardware) {
  std::set<std::string> cards;
  for (const Device& gpu : hardware.devices) {
    if (!gpu.pci_address.empty() && !IsAmd(gpu)) cards.insert(Lower(gpu.pci_address));
  }
  // A card that has failed, or is hidden from the agent, keeps its number.
  std::set<std::string> drivers_cards;
  for (const std::string& address : ListFolder(NvidiaCardsFolder(hardware))) {
    drivers_cards.insert(Lower(address));
  }
  if (std::ranges::includes(drivers_cards, cards)) cards = drivers_cards;
  if (index >= std::ssize(cards)) return {};
  return GpusOnCard(*std::next(cards.begin(), index), hardware);
}

// The card whose device file is /dev/nvidia`minor`.
std::vector<Device> NvidiaCardWithMinor(std::int64_t minor, const NodeHardware& hardware) {
  static const Regex minor_line(R"(Device Minor:\s*(\d+))");
  const std::string cards = NvidiaCardsFolder(hardware);
  for (const std::string& address : ListFolder(cards)) {
    const auto facts = ReadSystemFile(fmt::format("{}/{}/information", cards, address));
    if (NumberIn(facts.value_or(""), minor_line) == minor) return GpusOnCard(address, hardware);
  }
  return {};
}

// Some releases of NVIDIA's DRA driver mean the index by this number, and some the minor.
std::vector<Device> NvidiaCardsWithNumber(std::int64_t number, const NodeHardware& hardware) {
  std::vector<Device> gpus = NvidiaCardWithMinor(number, hardware);
  if (gpus.empty()) return gpus;
  for (const Device& gpu : NvidiaCardWithIndex(number, hardware)) {
    if (std::ranges::count(gpus, gpu.id, &Device::id) == 0) gpus.push_back(gpu);
  }
  return gpus;
}

// The card or partition whose device file is /dev/dri/renderD`minor`.
std::vector<Device> AmdGpuWithRenderMinor(std::int64_t minor, const NodeHardware& hardware) {
  const std::vector<worker::KfdNode> nodes = worker::KfdNodes(hardware.sysfs);
  const auto node = std::ranges::find(nodes, minor, &worker::KfdNode::render_minor);
  if (node == nodes.end()) return {};
  return GpusWhere(hardware, [&node](const Device& gpu) {
    return gpu.pci_address == node->pci_address &&
           AmdPartitionOf(gpu).value_or(node->partition) == node->partition;
  });
}

// `name` is that of the partition's platform device.
std::vector<Device> AmdPartitionNamed(const std::string& name, const NodeHardware& hardware) {
  static const Regex render_node(R"(^renderD(\d+)$)");
  for (const std::string& file :
       ListFolder(fmt::format("{}/devices/platform/{}/drm", hardware.sysfs, name))) {
    if (const auto minor = NumberIn(file, render_node)) {
      return AmdGpuWithRenderMinor(*minor, hardware);
    }
  }
  return {};
}

}  // namespace

bool IsPciAddress(const std::string& id) {
  static const Regex address(R"(^[[:xdigit:]]{4}:[[:xdigit:]]{2}:[[:xdigit:]]{2}\.[0-7]$)");
  return address.Find(id).has_value();
}

std::vector<Device> FindGpusNamed(const PodDevice& device, const NodeHardware& hardware) {
  static const Regex card_index(R"(^(\d+)(:\d+)?$)");  // A MIG instance's own index may follow.
  static const Regex google_name(R"(^nvidia(\d+)(/.*)?$)");
  static const Regex nvidia_claim(R"(^gpu-(\d+)(-mig-.*)?$)");
  static const Regex amd_claim(R"(^gpu-\d+-(\d+)$)");
  static const Regex amd_partition(R"(^amdgpu_xcp_\d+$)");

  // With time-slicing or MPS, the number of a replica follows.
  const std::string id = device.id.substr(0, device.id.find("::"));
  if (IsPciAddress(id)) return GpusOnCard(id, hardware);
  if (amd_partition.Find(id)) return AmdPartitionNamed(id, hardware);
  if (const auto minor = NumberIn(id, google_name)) return NvidiaCardWithMinor(*minor, hardware);
  if (const auto index = NumberIn(id, card_index);
      index && device.resource.starts_with("nvidia.com/")) {
    return NvidiaCardWithIndex(*index, hardware);
  }
  if (const auto number = NumberIn(id, nvidia_claim);
      number && device.resource == "gpu.nvidia.com") {
    return NvidiaCardsWithNumber(*number, hardware);
  }
  if (const auto minor = NumberIn(id, amd_claim); minor && device.resource == "gpu.amd.com") {
    return AmdGpuWithRenderMinor(*minor, hardware);
  }
  return GpusWhere(hardware, [&id](const Device& gpu) { return gpu.id == id; });
}

}  // namespace benchwatch::agent::kubernetes
