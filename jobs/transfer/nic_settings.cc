#include "jobs/transfer/nic_settings.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/os/files.h"
#include "jobs/common/nics.h"

namespace benchwatch::jobs::transfer {
namespace {

constexpr int kHighestGidIndex = 255;

std::vector<JobKey> NicExecutorKeys() {
  return {
      {"nic", "LIST", "The NICs that I0, I1... mean (each RDMA adapter, or else one interface)"},
      {"ib_port_number", "N", "NICs: the port of each adapter (1)", {"IB_PORT_NUMBER"}},
      {"ib_gid_index", "N", "NICs: the index of the RoCE address (-1: choose)", {"IB_GID_INDEX"}},
      {"roce_version", "1|2", "NICs: choose an address of this RoCE version", {"ROCE_VERSION"}},
      {"ip_address_family", "4|6", "NICs: choose an IPv4 or IPv6 address", {"IP_ADDRESS_FAMILY"}},
      {"nic_chunk_bytes", "SIZE", "NICs: the most bytes in one request (1G)", {"NIC_CHUNK_BYTES"}},
      {"nic_relax_order",
       "0|1",
       "NICs: relaxed PCIe ordering (as UCX sees fit)",
       {"NIC_RELAX_ORDER"}}};
}

std::vector<JobKey> NicPresetKeys() {
  return {
      {"nic_count", "N", "nicp2p, nicrings: use only the first N NICs"},
      {"num_queue_pairs", "N", "nicp2p, nicrings: for each transfer (1)", {"NUM_QUEUE_PAIRS"}},
      {"use_cpu_mem", "0|1", "nicp2p, nicrings: host memory, not a GPU's (0)", {"USE_CPU_MEM"}},
      {"use_cpu_src_mem", "0|1", "The same for the sources only", {"USE_CPU_SRC_MEM"}},
      {"use_cpu_dst_mem", "0|1", "The same for the destinations only", {"USE_CPU_DST_MEM"}},
      {"src_mem_type", "0-4", "gpu_memory or cpu_memory for the sources only", {"SRC_MEM_TYPE"}},
      {"dst_mem_type", "0-4", "The same for the destinations only", {"DST_MEM_TYPE"}},
      {"parallel_node", "0|1", "nicp2p: disjoint pairs of ranks at once (1)", {"PARALLEL_NODE"}},
      {"nic_parallel_level", "N", "nicp2p: NICs of a rank at once (all)", {"NIC_PARALLEL_LEVEL"}}};
}

PresetEnd ReadPresetEnd(const Settings& settings, const char* host_key, const char* type_key) {
  const bool on_host =
      settings.Switch(host_key).value_or(settings.Switch("use_cpu_mem").value_or(false));
  return {on_host, settings.Integer(type_key, 0, on_host ? 4 : 3)};
}

// The first address of a RoCE port that has this version and family. RoCE 1 has no IP header, so
// any address will do unless a family is asked for.
int FindGidIndex(const std::string& nic, int version, std::optional<int> family) {
  const std::string folder = FolderOfNic(nic);
  if (version == 2 && !family) family = 4;
  for (int index = 0; index <= kHighestGidIndex; ++index) {
    const auto type = ReadSystemFile(fmt::format("{}/gid_attrs/types/{}", folder, index));
    const std::string gid = ReadSystemFile(fmt::format("{}/gids/{}", folder, index)).value_or("");
    if (!type || !type->ends_with(fmt::format("v{}", version))) continue;
    const bool is_ipv4 = gid.starts_with("0000:0000:0000:0000:0000:ffff:");
    const bool is_routable_ipv6 = !is_ipv4 && !gid.starts_with("fe80");
    if (!family || (*family == 4 ? is_ipv4 : is_routable_ipv6)) return index;
  }
  throw InputError({fmt::format("{} has no RoCE {} address{}", nic, version,
                                family ? fmt::format(" of IPv{}", *family) : ""),
                    "change roce_version or ip_address_family, or give ib_gid_index"});
}

TextMap UcxVariablesForTcp(const NicSettings& settings, const std::string& nic) {
  for (const auto& [key, is_given] : {std::pair{"ib_port_number", settings.port.value_or(1) != 1},
                                      {"ib_gid_index", settings.gid_index.has_value()},
                                      {"roce_version", settings.roce_version.has_value()},
                                      {"nic_relax_order", settings.relaxed_order.has_value()}}) {
    if (!is_given) continue;
    throw InputError(
        {fmt::format("UCX cannot honour {} on {}, which carries TCP and not RDMA", key, nic),
         "leave it out"});
  }
  if (!settings.address_family) return {};
  return {{"UCX_TCP_AF_PRIO", settings.address_family == 4 ? "inet" : "inet6"}};
}

}  // namespace

std::vector<JobKey> NicKeys() {
  std::vector<JobKey> keys = NicExecutorKeys();
  for (const JobKey& key : NicPresetKeys()) keys.push_back(key);
  return keys;
}

NicSettings ReadNicSettings(const Settings& settings) {
  NicSettings read{.named_nics = ReadNicNames(settings, "nic"),
                   .nic_count = settings.Integer("nic_count", 1, 1024),
                   .port = settings.Integer("ib_port_number", 1, 255),
                   .gid_index = settings.Integer("ib_gid_index", -1, kHighestGidIndex),
                   .roce_version = settings.Integer("roce_version", 1, 2),
                   .relaxed_order = settings.Switch("nic_relax_order"),
                   .chunk_bytes = settings.Size("nic_chunk_bytes").value_or(kUsualChunkBytes),
                   .queue_pairs = settings.Integer("num_queue_pairs", 0, kMostQueuePairs),
                   .source = ReadPresetEnd(settings, "use_cpu_src_mem", "src_mem_type"),
                   .destination = ReadPresetEnd(settings, "use_cpu_dst_mem", "dst_mem_type"),
                   .parallel_ranks = settings.Switch("parallel_node").value_or(true),
                   .parallel_nics = settings.Integer("nic_parallel_level", 1, 1024)};
  if (read.gid_index == -1) read.gid_index.reset();
  if (const auto family = settings.Choice("ip_address_family", {"4", "6"}))
    read.address_family = std::stoi(*family);
  if (read.chunk_bytes == 0 || read.chunk_bytes % 4 != 0) {
    throw settings.Mistake(
        "nic_chunk_bytes",
        {fmt::format("nic_chunk_bytes {} is not whole 4-byte words", read.chunk_bytes),
         "give a positive multiple of 4"});
  }
  if (read.port && !read.named_nics.empty()) {
    throw settings.Mistake("ib_port_number", {"nic names the ports already",
                                              "leave this out, and write them like mlx5_0:2"});
  }
  return read;
}

void AddNicParams(const NicSettings& settings, TextMap& params) {
  for (const auto& [name, value] : {std::pair{"ib_gid_index", settings.gid_index},
                                    {"roce_version", settings.roce_version},
                                    {"ip_address_family", settings.address_family}}) {
    if (value) params[name] = std::to_string(*value);
  }
  if (settings.relaxed_order) params["nic_relax_order"] = *settings.relaxed_order ? "1" : "0";
  if (settings.chunk_bytes != kUsualChunkBytes)
    params["nic_chunk_bytes"] = FormatSize(settings.chunk_bytes);
}

bool NicSettingApplies(const std::string& key, const std::string& preset) {
  if (key == "parallel_node" || key == "nic_parallel_level") return preset == "nicp2p";
  return !preset.empty() || std::ranges::count(NicExecutorKeys(), key, &JobKey::name) > 0;
}

std::vector<std::string> NicsForTransfers(const NicSettings& settings) {
  if (!settings.named_nics.empty()) return settings.named_nics;
  std::vector<std::string> nics;
  for (const std::string& port : RdmaNics()) {
    const std::string nic =
        fmt::format("{}:{}", port.substr(0, port.find(':')), settings.port.value_or(1));
    if (nics.empty() || nics.back() != nic) nics.push_back(nic);
  }
  return nics.empty() ? DefaultNics() : nics;
}

TextMap UcxVariablesFor(const NicSettings& settings, const std::string& nic) {
  if (!IsRdmaNic(nic)) return UcxVariablesForTcp(settings, nic);
  TextMap variables;
  if (settings.relaxed_order)
    variables["UCX_IB_PCI_RELAXED_ORDERING"] = *settings.relaxed_order ? "on" : "off";
  if (settings.gid_index) {
    variables["UCX_IB_GID_INDEX"] = std::to_string(*settings.gid_index);
  } else if (settings.roce_version || settings.address_family) {
    if (ReadSystemFile(FolderOfNic(nic) + "/link_layer") != "Ethernet") {
      throw InputError(
          {fmt::format("UCX cannot honour {} on {}, which is not a RoCE port",
                       settings.roce_version ? "roce_version" : "ip_address_family", nic),
           "leave it out"});
    }
    variables["UCX_IB_GID_INDEX"] = std::to_string(
        FindGidIndex(nic, settings.roce_version.value_or(2), settings.address_family));
  }
  return variables;
}

}  // namespace benchwatch::jobs::transfer
