#include "core/json/stored_json.h"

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

}  // namespace

std::string EncodeTextMap(const TextMap& map) { return Json(map).Dump(); }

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

}  // namespace benchwatch
