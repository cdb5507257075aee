#pragma once

// What passes between a worker and the program that started it, as the messages of worker.proto.
// Encoding replaces each byte of text that is not valid UTF-8 with U+FFFD.

#include <optional>
#include <string>
#include <vector>

#include "core/job/gpu_visibility.h"
#include "core/model/hardware/device_counters.h"
#include "core/model/node.h"

namespace benchwatch {

struct WorkOrder {
  Device device;
  std::vector<Device> devices;  // All of the machine's.
  std::vector<Job> jobs;
  std::size_t first_step = 0;  // Of the first job; an earlier worker did those before it.
  VisibleGpus visible;         // For a job that claims all visible GPUs.
  Duration timeout{};          // For each step of the first job.
};

std::string EncodeWorkOrder(const WorkOrder& order);

// Throws InputError.
WorkOrder DecodeWorkOrder(const std::string& bytes, const JobKinds& kinds);

// One message from a worker, with one of the first six members set.
struct WorkerMessage {
  std::optional<Device> device;            // A probe found this.
  std::optional<Measurement> result;       // The next of the order's results.
  std::optional<std::vector<GpuUse>> use;  // Of the order's devices.
  std::optional<DeviceCounters> counters;  // Of one card or port.
  std::optional<std::string> error;        // The worker cannot go on, and will exit.
  std::optional<int> listening_port;       // The job waits for its partner on this port.
  bool bad_input = false;                  // The error is the user's, and came before any work.
  bool unplanned = false;                  // The result precedes those that its step has planned.
  // The result is a wrong answer that counts only if its step does not end by itself.
  bool provisional = false;
};

// Returns the message as a frame: its length as a varint, and then its bytes.
std::string EncodeWorkerMessage(const WorkerMessage& message);

// Returns the message as a line of JSON, for a person who runs a worker by hand.
std::string FormatWorkerMessage(const WorkerMessage& message);

// Removes the first frame from `received` and returns the bytes of its message. Returns nothing
// until the whole frame has come, so the caller must limit the size of `received`.
std::optional<std::string> TakeFrame(std::string& received);

// Throws InputError if `bytes`, from TakeFrame, are no such message.
WorkerMessage DecodeWorkerMessage(const std::string& bytes);

}  // namespace benchwatch
