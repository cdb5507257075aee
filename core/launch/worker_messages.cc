#include "core/launch/worker_messages.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/util/delimited_message_util.h>
#include <google/protobuf/util/json_util.h>

#include <sstream>

#include "benchwatch/internal/worker.pb.h"
#include "core/base/text.h"
#include "core/convert/mapping.h"
#include "core/convert/repair_strings.h"

namespace benchwatch {

namespace protobuf = google::protobuf;

BENCHWATCH_DECLARE_MAPPING(DeviceCounters, DeviceCounters);

BENCHWATCH_MAPPING(Job, internal::WorkOrder::Job) {
  FIELD(name);
  FIELD(kind);
  FIELD(settings);
  FIELD(snapshot);
}

BENCHWATCH_MAPPING(WorkOrder, internal::WorkOrder) {
  FIELD(device);
  FIELD(devices);
  FIELD(jobs);
  FIELD(first_step);
  FIELD(timeout);
  FIELD_AS(visible.gpus, visible_gpus);
  FIELD_AS(visible.variables, gpu_variables);
}

BENCHWATCH_MAPPING(GpuUse, internal::WorkerMessage::GpuUse) {
  FIELD(device);
  FIELD(known);
  FIELD(processes);
  FIELD(memory_bytes);
  FIELD(utilisation_percent);
  FIELD(exclusive);
  FIELD(unlisted_bytes);
}

BENCHWATCH_MAPPING(WorkerMessage, internal::WorkerMessage) {
  FIELD(device);
  FIELD(result);
  FIELD(counters);
  FIELD(error);
  FIELD(listening_port);
  FIELD(bad_input);
  FIELD(unplanned);
  FIELD(provisional);
  if constexpr (mapping::kWrites<decltype(message)>) {
    if (value.use) ToMessages(*value.use, *message.mutable_use()->mutable_gpus());
  } else if (message.has_use()) {
    value.use = FromMessages<GpuUse>(message.use().gpus());
  }
}

namespace {

std::string WithValidUtf8(std::string text) {
  if (IsUtf8(text)) return text;
  constexpr std::size_t kLongestCharacter = 4;
  std::string valid;
  for (std::string_view rest = text; !rest.empty();) {
    std::size_t length = 1;
    while (length <= kLongestCharacter && !IsUtf8(rest.substr(0, length))) ++length;
    const bool is_character = length <= kLongestCharacter;
    valid += is_character ? rest.substr(0, length) : "\uFFFD";
    rest.remove_prefix(is_character ? length : 1);
  }
  return valid;
}

// A user's program may print any bytes.
template <typename Message, typename Value>
Message ToValidMessage(const Value& value) {
  Message message;
  ToMessage(value, message);
  RepairStrings(message, WithValidUtf8);
  return message;
}

}  // namespace

std::string EncodeWorkOrder(const WorkOrder& order) {
  return ToValidMessage<internal::WorkOrder>(order).SerializeAsString();
}

WorkOrder DecodeWorkOrder(const std::string& bytes, const JobKinds& kinds) {
  internal::WorkOrder message;
  if (!message.ParseFromString(bytes))
    throw InputError("the work order",
                     {"this is not a WorkOrder message",
                      "start the worker from an agent or client of its own release"});
  auto order = FromMessage<WorkOrder>(message);
  for (Job& job : order.jobs) job = ReadJob(kinds, job.name, job.kind, job.settings, job.snapshot);
  return order;
}

std::string EncodeWorkerMessage(const WorkerMessage& message) {
  std::ostringstream frame;
  protobuf::util::SerializeDelimitedToOstream(ToValidMessage<internal::WorkerMessage>(message),
                                              &frame);
  return frame.str();
}

std::string FormatWorkerMessage(const WorkerMessage& message) {
  protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  std::string json;
  protobuf::util::MessageToJsonString(ToValidMessage<internal::WorkerMessage>(message), &json,
                                      options);
  return json + "\n";
}

std::optional<std::string> TakeFrame(std::string& received) {
  protobuf::io::CodedInputStream input(reinterpret_cast<const std::uint8_t*>(received.data()),
                                       static_cast<int>(received.size()));
  std::uint64_t size = 0;
  if (!input.ReadVarint64(&size)) return std::nullopt;
  const std::size_t start = input.CurrentPosition();
  if (size > received.size() - start) return std::nullopt;
  std::string bytes = received.substr(start, size);
  received.erase(0, start + size);
  return bytes;
}

WorkerMessage DecodeWorkerMessage(const std::string& bytes) {
  internal::WorkerMessage message;
  if (!message.ParseFromString(bytes) ||
      message.content_case() == internal::WorkerMessage::CONTENT_NOT_SET)
    throw InputError("the worker's report", {"this is not a WorkerMessage"});
  return FromMessage<WorkerMessage>(message);
}

}  // namespace benchwatch
