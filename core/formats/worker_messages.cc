#include "core/formats/worker_messages.h"

#include "core/formats/measurement_json.h"
#include "core/formats/stored_json.h"

namespace benchwatch {

std::string EncodeWorkOrder(const WorkOrder& order) {
  const auto job_to_json = [](const Job& job) {
    return Json::Object({{"name", job.name}, {"kind", job.kind}, {"settings", job.settings}});
  };
  return Json::Object(
             {{"device", ToJson(order.device)}, {"jobs", Json::Array(order.jobs, job_to_json)}})
      .Dump();
}

WorkOrder DecodeWorkOrder(std::string_view text) {
  const Json json = Json::Parse(text, "the work order");
  WorkOrder order{.device = DeviceFromJson(json["device"])};
  for (const Json& job : json["jobs"].Items()) {
    order.jobs.push_back(
        ReadJob(job["name"].AsText(), job["kind"].AsText(), job["settings"].AsTextMap()));
  }
  return order;
}

std::string EncodeWorkerMessage(const WorkerMessage& message) {
  Json json = Json::Object({});
  if (message.device) json.Set("device", ToJson(*message.device));
  if (message.result) json.Set("result", ToJson(*message.result));
  if (message.error) json.Set("error", *message.error);
  return json.Dump() + "\n";
}

WorkerMessage DecodeWorkerMessage(std::string_view line) {
  constexpr std::string_view kPlace = "the worker's report";
  const Json json = Json::Parse(line, kPlace);
  if (json["device"].type() != Json::Type::kNull) return {.device = DeviceFromJson(json["device"])};
  if (json["error"].type() != Json::Type::kNull) return {.error = json["error"].AsText()};
  return {.result = MeasurementFromJson(json["result"], kPlace)};
}

}  // namespace benchwatch
