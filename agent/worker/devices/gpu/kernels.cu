#include "agent/worker/devices/gpu/kernels.h"

namespace benchwatch {
namespace {

constexpr int kThreads = 256;
constexpr int kBlocks = 2048;

__device__ std::size_t FirstIndex() { return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ std::size_t Stride() { return std::size_t{gridDim.x} * blockDim.x; }

__device__ void Report(const Tally& mine, Tally* all) {
  if (mine.bad > 0) {
    atomicAdd(&all->bad, mine.bad);
    atomicMin(&all->first_bad, mine.first_bad);
  }
  // Floats that are not negative are ordered as their bits are.
  if (mine.worst_share > all->worst_share) {
    atomicMax(reinterpret_cast<int*>(&all->worst_share), __float_as_int(mine.worst_share));
  }
}

__global__ void Spin(long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {
  }
}

__global__ void FillWords(std::uint32_t* data, std::size_t words, std::uint64_t seed) {
  for (std::size_t i = FirstIndex(); i < words; i += Stride()) data[i] = RandomWord(seed, i);
}

__global__ void CheckWords(const std::uint32_t* data, std::size_t words, std::uint64_t seed,
                           Tally* tally) {
  Tally mine;
  for (std::size_t i = FirstIndex(); i < words; i += Stride()) {
    if (data[i] != RandomWord(seed, i) && mine.bad++ == 0) mine.first_bad = i;
  }
  Report(mine, tally);
}

template <typename Element>
__global__ void FillMatrix(Element* data, std::size_t count, std::uint64_t seed) {
  for (std::size_t i = FirstIndex(); i < count; i += Stride()) Narrow(RandomUnit(seed, i), data[i]);
}

// A block computes a tile of C, and each of its threads kShare by kShare elements of it.
constexpr int kSide = 16;
constexpr int kShare = 4;
constexpr int kTile = kSide * kShare;

template <typename Element>
__global__ void ReferenceGemm(int m, int n, int k, const Element* a, const Element* b,
                              ErrorBound bound, Expected* expected) {
  __shared__ float a_tile[kSide][kTile];
  __shared__ float b_tile[kSide][kTile + 1];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int row0 = blockIdx.x * kTile;
  const int column0 = blockIdx.y * kTile;
  double sums[kShare][kShare] = {};
  float scales[kShare][kShare] = {};

  for (int p0 = 0; p0 < k; p0 += kSide) {
    for (int s = 0; s < kTile; s += kSide) {
      const int row = row0 + x + s;
      const int column = column0 + y + s;
      a_tile[y][x + s] = row < m && p0 + y < k ? Widen(a[row + std::size_t(p0 + y) * m]) : 0;
      b_tile[x][y + s] = column < n && p0 + x < k ? Widen(b[p0 + x + std::size_t(column) * k]) : 0;
    }
    __syncthreads();
    for (int p = 0; p < kSide; ++p) {
      for (int i = 0; i < kShare; ++i) {
        for (int j = 0; j < kShare; ++j) {
          const float left = a_tile[p][x + i * kSide];
          const float right = b_tile[p][y + j * kSide];
          sums[i][j] += static_cast<double>(left) * right;
          scales[i][j] += fabsf(left) * fabsf(right);
        }
      }
    }
    __syncthreads();
  }

  for (int i = 0; i < kShare; ++i) {
    for (int j = 0; j < kShare; ++j) {
      const int row = row0 + x + i * kSide;
      const int column = column0 + y + j * kSide;
      if (row < m && column < n) {
        expected[row + std::size_t(column) * m] = Expect(sums[i][j], scales[i][j], bound);
      }
    }
  }
}

template <typename Element>
__global__ void CheckGemm(const Element* c, const Expected* expected, std::size_t count,
                          Tally* tally) {
  Tally mine;
  for (std::size_t i = FirstIndex(); i < count; i += Stride()) {
    const float share = ErrorShare(Widen(c[i]), expected[i]);
    if (!(share <= 1) && mine.bad++ == 0) mine.first_bad = i;
    if (isfinite(share)) mine.worst_share = fmaxf(mine.worst_share, share);
  }
  Report(mine, tally);
}

}  // namespace

void LaunchSpin(cudaStream_t stream, long long cycles) { Spin<<<1, 1, 0, stream>>>(cycles); }

void LaunchFillWords(cudaStream_t stream, void* data, std::size_t words, std::uint64_t seed) {
  FillWords<<<kBlocks, kThreads, 0, stream>>>(static_cast<std::uint32_t*>(data), words, seed);
}

void LaunchCheckWords(cudaStream_t stream, const void* data, std::size_t words, std::uint64_t seed,
                      Tally* tally) {
  CheckWords<<<kBlocks, kThreads, 0, stream>>>(static_cast<const std::uint32_t*>(data), words, seed,
                                               tally);
}

template <typename Element>
void GemmKernels<Element>::Fill(cudaStream_t stream, void* data, std::size_t count,
                                std::uint64_t seed) {
  FillMatrix<<<kBlocks, kThreads, 0, stream>>>(static_cast<Element*>(data), count, seed);
}

template <typename Element>
void GemmKernels<Element>::Reference(cudaStream_t stream, int m, int n, int k, const void* a,
                                     const void* b, ErrorBound bound, Expected* expected) {
  const dim3 tiles((m + kTile - 1) / kTile, (n + kTile - 1) / kTile);
  ReferenceGemm<<<tiles, dim3(kSide, kSide), 0, stream>>>(
      m, n, k, static_cast<const Element*>(a), static_cast<const Element*>(b), bound, expected);
}

template <typename Element>
void GemmKernels<Element>::Check(cudaStream_t stream, const void* c, const Expected* expected,
                                 std::size_t count, Tally* tally) {
  CheckGemm<<<kBlocks, kThreads, 0, stream>>>(static_cast<const Element*>(c), expected, count,
                                              tally);
}

template struct GemmKernels<float>;
template struct GemmKernels<Bf16>;

}  // namespace benchwatch
