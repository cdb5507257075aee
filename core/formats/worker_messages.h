#pragma once

// What passes between a worker and the program that started it. Both come from one release, so
// these forms may change freely.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/jobspec/job.h"

namespace benchwatch {

struct WorkOrder {
  Device device;
  std::vector<Job> jobs;
};

std::string EncodeWorkOrder(const WorkOrder& order);
WorkOrder DecodeWorkOrder(std::string_view text);

// One line from a worker. Exactly one member is set.
struct WorkerMessage {
  std::optional<Device> device;       // A probe found this.
  std::optional<Measurement> result;  // The next of the order's results.
  std::optional<std::string> error;   // The worker cannot go on, and will exit.
};

// The line includes its end.
std::string EncodeWorkerMessage(const WorkerMessage& message);

// Throws InputError if `line` is no such message.
WorkerMessage DecodeWorkerMessage(std::string_view line);

}  // namespace benchwatch
