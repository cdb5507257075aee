#include "core/launch/worker_messages.h"

#include "core/json/measurement_json.h"
#include "core/json/stored_json.h"

namespace benchwatch {
namespace {

Json DevicesToJson(const std::vector<Device>& devices) {
  return Json::Array(devices, [](const Device& device) { return ToJson(device); });
}

std::vector<Device> DevicesFromJson(const Json& list) {
  std::vector<Device> devices;
  for (const Json& device : list.Items()) devices.push_back(DeviceFromJson(device));
  return devices;
}

Json UseToJson(const GpuUse& use) {
  return Json::Object({{"device", use.device},
                       {"known", use.known},
                       {"processes", Json::Array(use.processes, [](int id) { return Json(id); })},
                       {"memory_bytes", use.memory_bytes},
                       {"utilisation", use.utilisation_percent},
                       {"exclusive", use.exclusive}});
}

std::vector<GpuUse> UsesFromJson(const Json& list) {
  std::vector<GpuUse> uses;
  for (const Json& json : list.Items()) {
    uses.push_back({.device = json["device"].AsText(),
                    .known = json["known"].AsBoolean(),
                    .memory_bytes = json["memory_bytes"].AsInteger(),
                    .utilisation_percent = static_cast<int>(json["utilisation"].AsInteger()),
                    .exclusive = json["exclusive"].AsBoolean()});
    for (const Json& id : json["processes"].Items())
      uses.back().processes.push_back(static_cast<int>(id.AsInteger()));
  }
  return uses;
}

}  // namespace

std::string EncodeWorkOrder(const WorkOrder& order) {
  const auto job_to_json = [](const Job& job) {
    return Json::Object({{"name", job.name},
                         {"kind", job.kind},
                         {"settings", job.settings},
                         {"snapshot", job.snapshot}});
  };
  return Json::Object({{"device", ToJson(order.device)},
                       {"devices", DevicesToJson(order.devices)},
                       {"visible_gpus", DevicesToJson(order.visible.gpus)},
                       {"gpu_variables", order.visible.variables},
                       {"jobs", Json::Array(order.jobs, job_to_json)},
                       {"first_step", static_cast<std::int64_t>(order.first_step)}})
      .Dump();
}

WorkOrder DecodeWorkOrder(std::string_view text) {
  const Json json = Json::Parse(text, "the work order");
  WorkOrder order{
      .device = DeviceFromJson(json["device"]),
      .devices = DevicesFromJson(json["devices"]),
      .first_step = static_cast<std::size_t>(json["first_step"].AsInteger()),
      .visible = {DevicesFromJson(json["visible_gpus"]), json["gpu_variables"].AsTextMap()}};
  for (const Json& job : json["jobs"].Items()) {
    order.jobs.push_back(ReadJob(job["name"].AsText(), job["kind"].AsText(),
                                 job["settings"].AsTextMap(), job["snapshot"].AsText()));
  }
  return order;
}

std::string EncodeWorkerMessage(const WorkerMessage& message) {
  Json json = Json::Object({});
  if (message.device) json.Set("device", ToJson(*message.device));
  if (message.result) json.Set("result", ToJson(*message.result));
  if (message.use) json.Set("use", Json::Array(*message.use, UseToJson));
  if (message.error) json.Set("error", *message.error);
  if (message.bad_input) json.Set("bad_input", true);
  if (message.unforeseen) json.Set("unforeseen", true);
  return json.Dump() + "\n";
}

WorkerMessage DecodeWorkerMessage(std::string_view line) {
  constexpr std::string_view kPlace = "the worker's report";
  const Json json = Json::Parse(line, kPlace);
  if (json["device"].type() != Json::Type::kNull) return {.device = DeviceFromJson(json["device"])};
  if (json["use"].type() != Json::Type::kNull) return {.use = UsesFromJson(json["use"])};
  if (json["error"].type() != Json::Type::kNull)
    return {.error = json["error"].AsText(), .bad_input = json["bad_input"].AsBoolean()};
  return {.result = MeasurementFromJson(json["result"], kPlace),
          .unforeseen = json["unforeseen"].AsBoolean()};
}

}  // namespace benchwatch
