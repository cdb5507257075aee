#include "core/base/text.h"
#include "core/os/environment.h"
#include "tests/stand_ins/simulated_backend.h"

namespace benchwatch::worker {
namespace {

// Lists only the GPUs that CUDA_VISIBLE_DEVICES names, by number or id, unless it is empty.
class SelectiveBackend final : public SimulatedBackend {
 public:
  std::vector<jobs::GpuInfo> Gpus() override {
    std::vector<jobs::GpuInfo> all = SimulatedBackend::Gpus();
    const auto names = EnvironmentVariable("CUDA_VISIBLE_DEVICES");
    if (!names) return all;
    std::vector<jobs::GpuInfo> visible;
    for (const std::string& name : Split(*names, ",")) {
      for (std::size_t i = 0; i < all.size(); ++i) {
        if (name == all[i].id || name == std::to_string(i)) visible.push_back(all[i]);
      }
    }
    return visible;
  }
};

}  // namespace
}  // namespace benchwatch::worker

extern "C" benchwatch::jobs::Backend* BenchwatchBackend2(
    const benchwatch::jobs::SymbolFinder& /*find_symbol*/) {
  return new benchwatch::worker::SelectiveBackend();
}
