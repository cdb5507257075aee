#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <optional>

#include "agent/worker/devices/backend.h"
#include "agent/worker/devices/gpu/cublas.h"
#include "agent/worker/devices/gpu/kernels.h"
#include "core/base/files.h"
#include "core/base/random.h"

namespace benchwatch {
namespace {

std::string VersionText(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

void Check(cudaError_t error, std::string_view doing) {
  if (error == cudaSuccess) return;
  Problem problem{fmt::format("CUDA failed {}: {}", doing, cudaGetErrorString(error))};
  if (error == cudaErrorInsufficientDriver) {
    problem.remedy = "install an NVIDIA driver for CUDA " + VersionText(CUDART_VERSION);
  } else if (error == cudaErrorNoKernelImageForDevice) {
    problem.remedy = "build benchwatch with this GPU in BENCHWATCH_CUDA_ARCHITECTURES";
  } else if (error == cudaErrorMemoryAllocation) {
    problem.remedy = "make the job smaller, or free the GPU";
  }
  throw Error(problem);
}

void CheckLaunch() { Check(cudaGetLastError(), "to start a kernel"); }

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

Owned<cudaStream_t> NewStream() {
  cudaStream_t stream = nullptr;
  Check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "to open the GPU");
  return {stream, cudaStreamDestroy};
}

Owned<cudaEvent_t> NewEvent() {
  cudaEvent_t event = nullptr;
  Check(cudaEventCreate(&event), "to create an event");
  return {event, cudaEventDestroy};
}

// Calls `use` with the kernels for `type`.
template <typename Use>
void WithKernels(ElementType type, Use use) {
  type == ElementType::kF32 ? use(GemmKernels<float>()) : use(GemmKernels<Bf16>());
  CheckLaunch();
}

class CudaQueue final : public Queue {
 public:
  // `device` must be the thread's current one.
  explicit CudaQueue(Device device) : device_(std::move(device)) {
    Check(cudaDeviceGetAttribute(&clock_khz_, cudaDevAttrClockRate, device_.index),
          "to read the clock rate");
  }

  [[nodiscard]] TextMap Environment() const override {
    TextMap environment{{"gpu", device_.model},
                        {"pci_address", device_.pci_address},
                        {"runtime", "CUDA " + VersionText(CUDART_VERSION)}};
    if (const auto driver = ReadSystemFile("/sys/module/nvidia/version")) {
      environment["driver"] = *driver;
    }
    return environment;
  }

  Memory Allocate(MemoryKind kind, std::size_t bytes) override {
    void* data = nullptr;
    const bool on_host = kind == MemoryKind::kHost;
    Check(on_host ? cudaMallocHost(&data, bytes) : cudaMalloc(&data, bytes),
          fmt::format("to get {} MiB of {} memory", bytes >> 20U, on_host ? "pinned" : "device"));
    return {data, on_host ? cudaFreeHost : cudaFree};
  }

  void Copy(void* to, const void* from, std::size_t bytes) override {
    Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_.get()), "to copy");
  }

  void ReadBack(void* to_host, const void* from, std::size_t bytes) override {
    Copy(to_host, from, bytes);
    Finish();
  }

  void Poison(void* data, std::size_t bytes) override {
    Check(cudaMemsetAsync(data, 0xFF, bytes, stream_.get()), "to set memory");
  }

  void FillWords(void* data, std::size_t words, std::uint64_t seed) override {
    LaunchFillWords(stream_.get(), data, words, seed);
    CheckLaunch();
  }

  Tally CheckWords(const void* data, std::size_t words, std::uint64_t seed) override {
    LaunchCheckWords(stream_.get(), data, words, seed, ClearTally());
    CheckLaunch();
    return ReadTally();
  }

  std::string PrepareGemm() override {
    if (!blas_) blas_.emplace(stream_.get());
    return blas_->Version();
  }

  void FillMatrix(ElementType type, void* data, std::size_t count, std::uint64_t seed) override {
    WithKernels(type, [&](auto kernels) { kernels.Fill(stream_.get(), data, count, seed); });
  }

  void Gemm(const GemmShape& shape, const GemmBuffers& buffers) override {
    blas_.value().Gemm(shape, buffers);
  }

  void ReferenceGemm(const GemmShape& shape, const GemmBuffers& buffers,
                     ErrorBound bound) override {
    WithKernels(shape.type, [&](auto kernels) {
      kernels.Reference(stream_.get(), shape.m, shape.n, shape.k, buffers.a, buffers.b, bound,
                        buffers.expected);
    });
  }

  Tally CheckGemm(const GemmShape& shape, const GemmBuffers& buffers) override {
    WithKernels(shape.type, [&](auto kernels) {
      kernels.Check(stream_.get(), buffers.c, buffers.expected,
                    static_cast<std::size_t>(shape.m) * shape.n, ClearTally());
    });
    return ReadTally();
  }

  void Hold(Duration duration) override {
    LaunchSpin(stream_.get(), duration.count() * clock_khz_ / 1000);
    CheckLaunch();
  }

  void MarkStart() override {
    Check(cudaEventRecord(start_.get(), stream_.get()), "to mark a time");
  }
  void MarkEnd() override { Check(cudaEventRecord(end_.get(), stream_.get()), "to mark a time"); }
  bool HasRunAhead() override { return cudaEventQuery(start_.get()) != cudaErrorNotReady; }

  double MicrosBetweenMarks() override {
    Finish();
    float milliseconds = 0;
    Check(cudaEventElapsedTime(&milliseconds, start_.get(), end_.get()), "to read its timer");
    return milliseconds * 1e3;
  }

  void Finish() override { Check(cudaStreamSynchronize(stream_.get()), "during its work"); }

 private:
  Tally* ClearTally() {
    const Tally empty;
    Copy(tally_.get(), &empty, sizeof(empty));
    Finish();
    return static_cast<Tally*>(tally_.get());
  }

  Tally ReadTally() {
    Tally tally;
    ReadBack(&tally, tally_.get(), sizeof(tally));
    return tally;
  }

  Device device_;
  int clock_khz_ = 0;
  Owned<cudaStream_t> stream_ = NewStream();
  Owned<cudaEvent_t> start_ = NewEvent();
  Owned<cudaEvent_t> end_ = NewEvent();
  Memory tally_ = Allocate(MemoryKind::kDevice, sizeof(Tally));
  std::optional<Cublas> blas_;
};

// As nvidia-smi and CUDA_VISIBLE_DEVICES spell it.
std::string UniqueId(const cudaUUID_t& uuid) {
  const std::string hex = ToHex({uuid.bytes, sizeof(uuid.bytes)});
  return fmt::format("GPU-{}-{}-{}-{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 4),
                     hex.substr(16, 4), hex.substr(20));
}

class CudaBackend final : public Backend {
 public:
  // Numbers the GPUs as nvidia-smi does, unless the user has chosen otherwise.
  CudaBackend() { setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 0); }

  std::vector<Device> Devices() override {
    int count = 0;
    Check(cudaGetDeviceCount(&count), "to list the GPUs");
    std::vector<Device> devices;
    for (int index = 0; index < count; ++index) {
      cudaDeviceProp gpu{};
      Check(cudaGetDeviceProperties(&gpu, index), "to describe a GPU");
      devices.push_back({.id = UniqueId(gpu.uuid),
                         .backend = "cuda",
                         .index = index,
                         .model = gpu.name,
                         .pci_address = fmt::format("{:04x}:{:02x}:{:02x}.0", gpu.pciDomainID,
                                                    gpu.pciBusID, gpu.pciDeviceID),
                         .memory_bytes = static_cast<std::int64_t>(gpu.totalGlobalMem)});
    }
    return devices;
  }

  std::unique_ptr<Queue> Open(const Device& device) override {
    for (const Device& present : Devices()) {
      if (present.id != device.id) continue;
      Check(cudaSetDevice(present.index), "to open the GPU");
      return std::make_unique<CudaQueue>(present);
    }
    throw Error({fmt::format("CUDA no longer lists {}", device.id), "see what nvidia-smi says"});
  }
};

}  // namespace
}  // namespace benchwatch

extern "C" benchwatch::Backend* BenchwatchBackend1() { return new benchwatch::CudaBackend(); }
