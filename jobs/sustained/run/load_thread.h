#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "jobs/gemm/run/product.h"
#include "jobs/sustained/run/kernels.h"
#include "jobs/sustained/run/summary.h"

namespace benchwatch::jobs::sustained {

// The time since a load began.
struct LoadClock {
  [[nodiscard]] double Seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
};

// Repeats a product on one GPU or one CPU, and checks each answer, until it is stopped or an answer
// is wrong. It has its own C, so the threads of several CPUs can share everything else.
class LoadThread {
 public:
  static std::size_t Bytes(const gemm::GemmShape& shape);

  // `product` must have its first answer. `cpu` is absent for a GPU.
  LoadThread(Queue& queue, gemm::Multiplier& multiplier, const gemm::Product& product,
             std::optional<int> cpu);

  // The thread does at least one batch. `seconds` is about how long it will run.
  void Start(LoadClock clock, double seconds);
  void RequestStop() { thread_.request_stop(); }
  // Rethrows what the device has thrown.
  void Join();

  // These two may be called at any time.
  [[nodiscard]] bool has_ended() const { return has_ended_; }
  [[nodiscard]] std::vector<Batch> batches() const;

  // These two may be called once the thread has ended.
  [[nodiscard]] std::int64_t products() const { return products_; }
  [[nodiscard]] const std::optional<std::string>& fault() const { return fault_; }

 private:
  void Run(const std::stop_token& stop, double seconds);
  Batch RunBatch(std::size_t count);
  void FindFault(const Batch& batch, std::size_t count);
  void Record(const Batch& batch, double shortest);

  Queue& queue_;
  gemm::Multiplier& multiplier_;
  std::optional<int> cpu_;
  gemm::GemmCall call_;
  const void* first_;
  std::size_t shares_;
  Memory c_;
  Memory checksums_;
  Memory mismatches_;  // One for each product of a batch.

  LoadClock clock_;
  std::int64_t products_ = 0;
  std::optional<std::string> fault_;
  std::exception_ptr error_;
  std::atomic<bool> has_ended_ = false;
  mutable std::mutex mutex_;
  std::vector<Batch> batches_;
  std::jthread thread_;  // It uses the other members, so it must end first.
};

}  // namespace benchwatch::jobs::sustained
