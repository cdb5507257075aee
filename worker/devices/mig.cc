#include "worker/devices/mig.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "core/base/error.h"
#include "core/base/text.h"
#include "worker/devices/scoped_variable.h"

namespace benchwatch::worker {
namespace {

using jobs::GpuInfo;

constexpr const char* kVisibleDevices = "CUDA_VISIBLE_DEVICES";

struct PciInfo {
  std::array<char, 16> short_text;
  unsigned domain;
  unsigned bus;
  unsigned device;
  std::array<unsigned, 2> ids;
  std::array<char, 32> text;
};

struct InstanceAttributes {
  unsigned multiprocessors;
  std::array<unsigned, 7> engines_and_slices;
  unsigned long long mebibytes;
};

void AddInstances(const NvmlSession& nvml, void* card, const std::string& pci_address,
                  std::vector<GpuInfo>& instances) {
  unsigned most = 0;
  nvml.Call("nvmlDeviceGetMaxMigDeviceCount", card, &most);
  for (unsigned index = 0; index < most; ++index) {
    void* instance = nullptr;
    if (!nvml.Try("nvmlDeviceGetMigDeviceHandleByIndex", card, index, &instance)) continue;
    InstanceAttributes attributes{};
    nvml.Call("nvmlDeviceGetAttributes_v2", instance, &attributes);
    // The name ends with the profile, such as "MIG 1g.10gb", so only like instances are peers.
    GpuInfo info{.id = nvml.Text("nvmlDeviceGetUUID", instance),
                 .model = nvml.Text("nvmlDeviceGetName", instance),
                 .pci_address = pci_address,
                 .memory_bytes = static_cast<std::int64_t>(attributes.mebibytes << 20U),
                 .compute_units = static_cast<int>(attributes.multiprocessors),
                 .memory_kinds = "CPHGM"};
    if (!info.id.empty()) instances.push_back(std::move(info));
  }
}

class MigBackend final : public jobs::Backend {
 public:
  MigBackend(MigLayout layout, BackendStarter start)
      : layout_(std::move(layout)), start_(std::move(start)) {
    if (const char* list = std::getenv(kVisibleDevices)) users_list_ = Split(list, ",");
  }

  std::vector<GpuInfo> Gpus() override {
    if (layout_.whole_gpus.empty() && layout_.instances.empty()) return {};
    std::vector<GpuInfo> gpus = Started().Gpus();
    const auto on_mig_card = [this](const GpuInfo& gpu) {
      return std::ranges::count(layout_.mig_cards, gpu.pci_address) > 0;
    };
    std::vector<GpuInfo> listed_instances;
    std::ranges::copy_if(gpus, std::back_inserter(listed_instances), on_mig_card);
    std::erase_if(gpus, on_mig_card);
    for (GpuInfo instance : layout_.instances) {
      const auto listed =
          std::ranges::find(listed_instances, instance.pci_address, &GpuInfo::pci_address);
      const bool cuda_lists_card = listed != listed_instances.end();
      const auto of_card =
          std::ranges::count(listed_instances, instance.pci_address, &GpuInfo::pci_address);
      if (users_list_ && !IsNamed(instance) && !IsDefaultOfCard(instance, of_card)) continue;
      if (cuda_lists_card) instance.missing_architecture = listed->missing_architecture;
      gpus.push_back(std::move(instance));
    }
    std::ranges::stable_sort(gpus, {}, &GpuInfo::pci_address);
    return gpus;
  }

  std::string Runtime() override { return Started().Runtime(); }

  std::unique_ptr<jobs::Queue> Open(const std::string& gpu_id,
                                    const std::vector<int>& cu_mask) override {
    const std::string instance = gpu_id.starts_with("MIG-") ? gpu_id : "";
    if (!backend_) Start(instance);
    if (instance != instance_) {
      throw InputError({"a MIG instance can be measured only by itself",
                        "measure one instance at a time, and whole GPUs apart from instances"});
    }
    return backend_->Open(instance.empty() ? gpu_id : backend_->Gpus().at(0).id, cu_mask);
  }

 private:
  [[nodiscard]] bool IsNamed(const GpuInfo& instance) const {
    return std::ranges::any_of(*users_list_, [&instance](const std::string& name) {
      return instance.id.starts_with(name);
    });
  }

  // CUDA takes a card's number or id to mean its first instance. From driver 570 on it may list
  // several of them, and `listed` says how many.
  [[nodiscard]] bool IsDefaultOfCard(const GpuInfo& instance, std::ptrdiff_t listed) const {
    std::vector<GpuInfo> of_card = layout_.instances;
    std::erase_if(of_card,
                  [&](const GpuInfo& other) { return other.pci_address != instance.pci_address; });
    return std::ranges::find(of_card, instance.id, &GpuInfo::id) - of_card.begin() < listed &&
           std::ranges::none_of(of_card, [this](const GpuInfo& other) { return IsNamed(other); });
  }

  jobs::Backend& Started() {
    const bool has_only_instances =
        !users_list_ && layout_.whole_gpus.empty() && !layout_.instances.empty();
    if (!backend_) Start(has_only_instances ? layout_.instances.front().id : "");
    return *backend_;
  }

  // With no `instance`, CUDA is shown the GPUs of the user's list, or else all whole ones.
  void Start(const std::string& instance) {
    const std::string others = Join(users_list_.value_or(layout_.whole_gpus), ",");
    const ScopedVariable visible(kVisibleDevices, instance.empty() ? others : instance);
    backend_ = start_();
    instance_ = instance;
  }

  MigLayout layout_;
  BackendStarter start_;
  std::optional<std::vector<std::string>> users_list_;
  std::unique_ptr<jobs::Backend> backend_;
  std::string instance_;  // The one that `backend_` was started with, if any.
};

}  // namespace

MigLayout ReadMigLayout(const NvmlSession& nvml) {
  MigLayout layout;
  unsigned count = 0;
  nvml.Call("nvmlDeviceGetCount_v2", &count);
  for (unsigned index = 0; index < count; ++index) {
    void* card = nullptr;
    PciInfo pci{};
    if (!nvml.Try("nvmlDeviceGetHandleByIndex_v2", index, &card) ||
        !nvml.Try("nvmlDeviceGetPciInfo_v3", card, &pci)) {
      continue;
    }
    unsigned enabled = 0;
    unsigned pending = 0;
    if (!nvml.Try("nvmlDeviceGetMigMode", card, &enabled, &pending) || enabled == 0) {
      layout.whole_gpus.push_back(nvml.Text("nvmlDeviceGetUUID", card));
      continue;
    }
    layout.mig_cards.push_back(
        fmt::format("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device));
    AddInstances(nvml, card, layout.mig_cards.back(), layout.instances);
  }
  return layout;
}

std::unique_ptr<jobs::Backend> WithMigInstances(MigLayout layout, BackendStarter start) {
  if (layout.mig_cards.empty()) return start();
  return std::make_unique<MigBackend>(std::move(layout), std::move(start));
}

}  // namespace benchwatch::worker
