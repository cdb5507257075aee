#pragma once

// What passes between a worker and the program that started it. Both come from one release, so
// these forms may change freely.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/jobspec/gpu_visibility.h"
#include "core/model/node.h"

namespace benchwatch {

struct WorkOrder {
  Device device;
  std::vector<Device> devices;  // All of the machine's.
  std::vector<Job> jobs;
  std::size_t first_step = 0;  // Of the first job; an earlier worker did those before it.
  VisibleGpus visible;         // For a `command` job.
};

std::string EncodeWorkOrder(const WorkOrder& order);
WorkOrder DecodeWorkOrder(std::string_view text);

// One line from a worker, with one of the first four members set.
struct WorkerMessage {
  std::optional<Device> device;            // A probe found this.
  std::optional<Measurement> result;       // The next of the order's results.
  std::optional<std::vector<GpuUse>> use;  // Of the order's devices.
  std::optional<std::string> error;        // The worker cannot go on, and will exit.
  bool bad_input = false;                  // The error is the user's, and came before any work.
  bool unforeseen = false;                 // The result is not among its step's; those come last.
};

// The line includes its end.
std::string EncodeWorkerMessage(const WorkerMessage& message);

// Throws InputError if `line` is no such message.
WorkerMessage DecodeWorkerMessage(std::string_view line);

}  // namespace benchwatch
