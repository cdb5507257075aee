#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace benchwatch::jobs::collective {

enum class Operation { kAllReduce = 1, kAllGather, kReduceScatter, kAllToAll, kBroadcast };

inline constexpr std::array<std::string_view, 5> kOperationNames{
    "all-reduce", "all-gather", "reduce-scatter", "all-to-all", "broadcast"};

// One operation on f32 elements, among `ranks` GPUs. Its counts and its bandwidths are those of
// nccl-tests.
struct Exchange {
  Operation operation = Operation::kAllReduce;
  std::uint64_t size = 0;  // Bytes in the larger of a rank's two buffers, before rounding.
  int ranks = 1;

  // Whether a buffer is divided into one block for each rank.
  [[nodiscard]] bool has_blocks() const {
    return operation != Operation::kAllReduce && operation != Operation::kBroadcast;
  }

  // The count that the library is given: that of a block, or else of the whole buffer. A block is
  // a multiple of 16 bytes.
  [[nodiscard]] std::size_t count() const {
    const std::size_t all = size / sizeof(float);
    return has_blocks() ? all / ranks / 4 * 4 : all;
  }
  [[nodiscard]] std::size_t whole_count() const { return has_blocks() ? count() * ranks : count(); }
  [[nodiscard]] std::size_t input_count() const {
    return operation == Operation::kAllGather ? count() : whole_count();
  }
  [[nodiscard]] std::size_t output_count() const {
    return operation == Operation::kReduceScatter ? count() : whole_count();
  }

  // Both are in GB/s, for an operation that takes `micros`.
  [[nodiscard]] double AlgorithmBandwidth(double micros) const {
    return static_cast<double>(whole_count() * sizeof(float)) / micros / 1e3;
  }
  [[nodiscard]] double BusBandwidth(double micros) const {
    if (operation == Operation::kBroadcast) return AlgorithmBandwidth(micros);
    const double passes = operation == Operation::kAllReduce ? 2 : 1;
    return AlgorithmBandwidth(micros) * passes * (ranks - 1) / ranks;
  }
};

}  // namespace benchwatch::jobs::collective
