#include "worker/devices/gpu/gpu_transfer.h"

#include <algorithm>

#include "worker/devices/gpu/kernels.h"
#include "worker/devices/gpu/vendor.h"

namespace benchwatch::worker {
namespace {

int OneForEachTile(const TransferWork& work, const KernelSettings& settings, int warp_size) {
  constexpr std::size_t kMost = 1U << 22U;  // Keeps a grid's threads within 32 bits.
  const std::size_t tile = (settings.warp_sub_executors ? warp_size : settings.block_size) *
                           settings.unroll * settings.word_size;
  return static_cast<int>(std::min((work.floats + tile - 1) / tile, kMost - 1));
}

std::vector<SubExecutor> Arrange(const std::vector<TransferWork>& transfers, BlockOrder order) {
  std::vector<SubExecutor> table;
  for (std::size_t transfer = 0; transfer < transfers.size(); ++transfer) {
    for (int number = 0; number < transfers[transfer].sub_executors; ++number) {
      table.push_back({static_cast<int>(transfer), number, 0, 0});
    }
  }
  // The random order is the same in every run.
  const auto rank = [order](const SubExecutor& entry) -> std::uint32_t {
    return order == BlockOrder::kRandom ? RandomWord(entry.transfer, entry.number) : entry.number;
  };
  if (order != BlockOrder::kSequential) {
    std::stable_sort(
        table.begin(), table.end(),
        [&rank](const SubExecutor& a, const SubExecutor& b) { return rank(a) < rank(b); });
  }
  return table;
}

bool IsPlainCopy(const TransferWork& work, const KernelSettings& settings) {
  // Both buffers have one offset. The kernel holds its strides in 32 bits.
  const auto threads = static_cast<std::size_t>(work.sub_executors) * settings.block_size;
  return work.source_count == 1 && work.destination_count == 1 && settings.single_team &&
         !settings.warp_sub_executors && settings.block_order != BlockOrder::kRandom &&
         work.floats % settings.word_size == 0 && threads * settings.unroll < 1ULL << 32U &&
         reinterpret_cast<std::uintptr_t>(work.sources[0]) / sizeof(float) % settings.word_size ==
             0;
}

class PlainCopyKernel final : public TransferKernel {
 public:
  PlainCopyKernel(Queue& queue, int warp_size, const TransferWork& work,
                  const KernelSettings& settings)
      : queue_(queue), warp_size_(warp_size), work_(work), settings_(settings) {}

  void Launch() override {
    LaunchPlainCopy(static_cast<Stream>(queue_.Activate()), work_, settings_, warp_size_);
    Require(GPU(GetLastError)(), "to start a kernel");
  }
  std::vector<double> SharesOfTime() override { return {1}; }

 private:
  Queue& queue_;
  int warp_size_;
  TransferWork work_;
  KernelSettings settings_;
};

class GpuTransferKernel final : public TransferKernel {
 public:
  GpuTransferKernel(Queue& queue, int warp_size, const std::vector<TransferWork>& transfers,
                    const KernelSettings& settings)
      : queue_(queue), transfer_count_(transfers.size()) {
    launch_.transfers = Upload(transfers);
    launch_.sub_executors = transfers.front().sub_executors;
    if (transfers.size() > 1 || settings.block_order == BlockOrder::kRandom) {
      table_ = Arrange(transfers, settings.block_order);
      launch_.table = Upload(table_);
      launch_.sub_executors = static_cast<int>(table_.size());
    }
    launch_.settings = settings;
    launch_.sink = Upload(std::vector<float>(1));
    const int in_block = settings.warp_sub_executors ? settings.block_size / warp_size : 1;
    blocks_ = (launch_.sub_executors + in_block - 1) / in_block;
  }

  void Launch() override {
    LaunchTransfers(static_cast<Stream>(queue_.Activate()), launch_, blocks_);
    Require(GPU(GetLastError)(), "to start a kernel");
  }

  std::vector<double> SharesOfTime() override {
    if (transfer_count_ == 1) return {1};
    queue_.CopyNow(table_.data(), launch_.table, table_.size() * sizeof(SubExecutor));
    std::vector<Span> spans(transfer_count_);
    Span whole;
    for (const SubExecutor& entry : table_) {
      spans[entry.transfer].Include(entry);
      whole.Include(entry);
    }
    std::vector<double> shares;
    shares.reserve(spans.size());
    for (const Span& span : spans) shares.push_back(span.Ticks() / whole.Ticks());
    return shares;
  }

 private:
  struct Span {
    unsigned long long start = ~0ULL;
    unsigned long long stop = 0;

    void Include(const SubExecutor& entry) {
      start = std::min(start, entry.start);
      stop = std::max(stop, entry.stop);
    }
    [[nodiscard]] double Ticks() const { return static_cast<double>(std::max(stop - start, 1ULL)); }
  };

  template <typename Item>
  Item* Upload(const std::vector<Item>& items) {
    void* data =
        memory_.emplace_back(queue_.Allocate(MemoryKind::kDevice, items.size() * sizeof(Item)))
            .get();
    queue_.CopyNow(data, items.data(), items.size() * sizeof(Item));
    return static_cast<Item*>(data);
  }

  Queue& queue_;
  std::size_t transfer_count_;
  std::vector<Memory> memory_;
  std::vector<SubExecutor> table_;
  TransferLaunch launch_{};
  int blocks_ = 0;
};

}  // namespace

std::unique_ptr<TransferKernel> PrepareTransferKernel(Queue& queue, int warp_size,
                                                      std::vector<TransferWork> transfers,
                                                      const KernelSettings& settings) {
  for (TransferWork& work : transfers) {
    if (work.sub_executors < 1) work.sub_executors = OneForEachTile(work, settings, warp_size);
  }
  if (transfers.size() == 1 && IsPlainCopy(transfers.front(), settings)) {
    return std::make_unique<PlainCopyKernel>(queue, warp_size, transfers.front(), settings);
  }
  return std::make_unique<GpuTransferKernel>(queue, warp_size, transfers, settings);
}

}  // namespace benchwatch::worker
