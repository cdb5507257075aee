#include "core/json/stored_json.h"

#include "core/base/time_text.h"

namespace benchwatch {
namespace {

Json IntegersToJson(const std::vector<int>& integers) {
  return Json::Array(integers, [](int integer) { return Json(integer); });
}

std::vector<int> IntegersFromJson(const Json& json) {
  std::vector<int> integers;
  for (const Json& item : json.Items()) integers.push_back(static_cast<int>(item.AsInteger()));
  return integers;
}

Json JobToJson(const JobState& job) {
  return Json::Object({{"name", job.name},
                       {"device", job.device},
                       {"last_run", job.last_run},
                       {"next_run", job.next_run},
                       {"deferred", job.deferred.empty() ? Json() : Json(job.deferred)}});
}

}  // namespace

std::string EncodeTextMap(const TextMap& map) { return Json(map).Dump(); }

TextMap DecodeTextMap(std::string_view text) {
  return text.empty() ? TextMap() : Json::ParseOwn(text).AsTextMap();
}

Json ToJson(const Device& device) {
  return Json::Object({{"id", device.id},
                       {"backend", device.backend},
                       {"index", device.index},
                       {"model", device.model},
                       {"pci_address", device.pci_address},
                       {"memory_bytes", device.memory_bytes},
                       {"problem", device.problem},
                       {"compute_units", device.compute_units},
                       {"numa_nodes", IntegersToJson(device.numa_nodes)},
                       {"peers", IntegersToJson(device.peers)},
                       {"memory_kinds", device.memory_kinds}});
}

Device DeviceFromJson(const Json& json) {
  return {.id = json["id"].AsText(),
          .backend = json["backend"].AsText(),
          .index = static_cast<int>(json["index"].AsInteger()),
          .model = json["model"].AsText(),
          .pci_address = json["pci_address"].AsText(),
          .memory_bytes = json["memory_bytes"].AsInteger(),
          .problem = json["problem"].AsText(),
          .compute_units = static_cast<int>(json["compute_units"].AsInteger()),
          .numa_nodes = IntegersFromJson(json["numa_nodes"]),
          .peers = IntegersFromJson(json["peers"]),
          .memory_kinds = json["memory_kinds"].AsText()};
}

Json ToJson(const AgentReport& report) {
  return Json::Object(
      {{"agent_time", report.time},
       {"devices",
        Json::Array(report.devices, [](const Device& device) { return ToJson(device); })},
       {"jobs", Json::Array(report.jobs, JobToJson)},
       {"waiting_results", report.waiting_results},
       {"dropped_results", report.dropped_results},
       {"ignored_gpus", report.ignored_gpus},
       {"labels", report.labels},
       {"outbox_problem", report.outbox_problem.empty() ? Json() : Json(report.outbox_problem)}});
}

AgentReport AgentReportFromJson(const Json& json) {
  AgentReport report{.time = ParseTime(json["agent_time"].AsText()).value_or(TimePoint()),
                     .waiting_results = json["waiting_results"].AsInteger(),
                     .dropped_results = json["dropped_results"].AsInteger(),
                     .ignored_gpus = json["ignored_gpus"].AsTexts(),
                     .labels = json["labels"].AsTextMap(),
                     .outbox_problem = json["outbox_problem"].AsText()};
  for (const Json& device : json["devices"].Items()) {
    report.devices.push_back(DeviceFromJson(device));
  }
  for (const Json& job : json["jobs"].Items()) {
    report.jobs.push_back({.name = job["name"].AsText(),
                           .device = job["device"].AsText(),
                           .last_run = ParseTime(job["last_run"].AsText()),
                           .next_run = ParseTime(job["next_run"].AsText()).value_or(TimePoint()),
                           .deferred = job["deferred"].AsText()});
  }
  return report;
}

}  // namespace benchwatch
