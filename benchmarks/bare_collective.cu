// One of two ranks of a bare NCCL loop on the first GPU, timed as nccl-tests times it: operations
// back to back, by the host's clock. It prints each operation's microseconds.
//
//   bare-collective RANK FILE BYTES REPEATS
//
// Rank 0 passes the library's id to rank 1 through FILE, which must not exist yet.

#include <cuda_runtime.h>
#include <nccl.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <string>
#include <thread>

namespace {

constexpr int kRanks = 2;

void Require(int status) {
  if (status == 0) return;
  std::fprintf(stderr, "a call of CUDA or NCCL failed with status %d\n", status);
  std::exit(3);
}

ncclUniqueId ShareId(int rank, const std::string& file) {
  ncclUniqueId id;
  if (rank == 0) {
    Require(ncclGetUniqueId(&id));
    std::ofstream(file).write(id.internal, sizeof(id));
  }
  while (!std::ifstream(file).read(id.internal, sizeof(id)))
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return id;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) {
    std::fputs("usage: bare-collective RANK FILE BYTES REPEATS\n", stderr);
    return 2;
  }
  const int rank = std::atoi(argv[1]);
  const std::size_t count = std::atoll(argv[3]) / sizeof(float);
  const std::size_t block = count / kRanks;
  const int repeats = std::atoi(argv[4]);

  float* in = nullptr;
  float* out = nullptr;
  cudaStream_t stream = nullptr;
  ncclComm_t ranks = nullptr;
  Require(cudaMalloc(&in, count * sizeof(float)));
  Require(cudaMalloc(&out, count * sizeof(float)));
  Require(cudaMemset(in, 1, count * sizeof(float)));
  Require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  Require(ncclCommInitRank(&ranks, kRanks, ShareId(rank, argv[2]), rank));

  const auto measure = [&](const char* name, const std::function<int()>& operation) {
    for (int i = 0; i < 3; ++i) Require(operation());
    Require(ncclAllReduce(in, out, 1, ncclFloat, ncclSum, ranks, stream));
    Require(cudaStreamSynchronize(stream));
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats; ++i) Require(operation());
    Require(cudaStreamSynchronize(stream));
    const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
    std::printf("%s %.1f\n", name, took.count() / repeats);
  };
  measure("all-reduce",
          [&] { return ncclAllReduce(in, out, count, ncclFloat, ncclSum, ranks, stream); });
  measure("all-gather", [&] { return ncclAllGather(in, out, block, ncclFloat, ranks, stream); });
  measure("reduce-scatter",
          [&] { return ncclReduceScatter(in, out, block, ncclFloat, ncclSum, ranks, stream); });
  measure("all-to-all", [&] {
    Require(ncclGroupStart());
    for (int peer = 0; peer < kRanks; ++peer) {
      Require(ncclSend(in + peer * block, block, ncclFloat, peer, ranks, stream));
      Require(ncclRecv(out + peer * block, block, ncclFloat, peer, ranks, stream));
    }
    return ncclGroupEnd();
  });
  measure("broadcast", [&] { return ncclBroadcast(in, out, count, ncclFloat, 0, ranks, stream); });
  Require(ncclCommDestroy(ranks));
}
