#include "jobs/common/nics.h"

#include <fmt/core.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>

#include "core/base/lookup.h"
#include "core/base/text.h"
#include "core/model/partner_result.h"
#include "core/os/environment.h"
#include "core/os/files.h"

namespace benchwatch::jobs {
namespace {

std::string SysfsRoot() { return EnvironmentVariable("BENCHWATCH_SYSFS").value_or("/sys"); }

std::string FolderOfAdapter(const std::string& adapter) {
  return SysfsRoot() + "/class/infiniband/" + adapter;
}

// The link in sysfs to the NIC's PCI device.
std::string PciFolderOfNic(const std::string& nic) {
  return (IsRdmaNic(nic) ? FolderOfAdapter(nic.substr(0, nic.find(':'))) : FolderOfNic(nic)) +
         "/device";
}

struct InterfaceAddress {
  std::string interface;
  std::string address;
  unsigned flags;
};

std::vector<InterfaceAddress> InterfaceAddresses() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return {};
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
  std::vector<InterfaceAddress> addresses;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    std::array<char, NI_MAXHOST> text{};
    if (entry->ifa_addr == nullptr ||
        getnameinfo(entry->ifa_addr, sizeof(sockaddr_storage), text.data(), text.size(), nullptr, 0,
                    NI_NUMERICHOST) != 0) {
      continue;
    }
    // A further address of an interface may have a label, such as "eth0:1".
    const std::string label = entry->ifa_name;
    addresses.push_back({label.substr(0, label.find(':')), text.data(), entry->ifa_flags});
  }
  return addresses;
}

std::string DefaultInterface() {
  const std::string routes = ReadSystemFile("/proc/net/route").value_or("");
  for (const std::string_view line : Lines(routes)) {
    const std::vector<std::string> words = Split(line, " \t");
    if (words.size() > 7 && words[0] != "*" && words[1] == "00000000" && words[7] == "00000000")
      return words[0];
  }
  for (const auto& [interface, address, flags] : InterfaceAddresses()) {
    // A link-local address has a % and its interface at the end.
    const bool is_routable = address.find('%') == std::string::npos;
    if ((flags & IFF_UP) != 0 && (flags & IFF_LOOPBACK) == 0 && is_routable) return interface;
  }
  return "lo";
}

}  // namespace

bool IsRdmaNic(const std::string& nic) { return nic.find(':') != std::string::npos; }

std::string FolderOfNic(const std::string& nic) {
  const std::size_t colon = nic.find(':');
  if (colon == std::string::npos) return SysfsRoot() + "/class/net/" + nic;
  return FolderOfAdapter(nic.substr(0, colon)) + "/ports/" + nic.substr(colon + 1);
}

std::vector<std::string> RdmaNics() {
  std::vector<std::string> adapters = ListFolder(FolderOfAdapter(""));
  // "mlx5_2" comes before "mlx5_10".
  std::ranges::stable_sort(adapters, {}, [](const std::string& name) { return name.size(); });
  std::vector<std::string> nics;
  for (const std::string& adapter : adapters) {
    // A host may have hundreds of virtual functions, which all share their adapter's link.
    if (IsFolder(FolderOfAdapter(adapter) + "/device/physfn")) continue;
    for (const std::string& port : ListFolder(FolderOfAdapter(adapter) + "/ports"))
      nics.push_back(fmt::format("{}:{}", adapter, port));
  }
  return nics;
}

bool IsActiveRdmaNic(const std::string& nic) {
  return ReadSystemFile(FolderOfNic(nic) + "/state").value_or("").find("ACTIVE") !=
         std::string::npos;
}

bool IsNicDown(const std::string& nic) {
  if (IsRdmaNic(nic)) return IsFolder(FolderOfNic(nic)) && !IsActiveRdmaNic(nic);
  // The file holds "down" or "lowerlayerdown". Some drivers always say "unknown".
  return ReadSystemFile(FolderOfNic(nic) + "/operstate").value_or("").find("down") !=
         std::string::npos;
}

std::vector<std::string> DefaultNics() {
  std::vector<std::string> nics = RdmaNics();
  std::erase_if(nics, [](const std::string& nic) { return !IsActiveRdmaNic(nic); });
  if (nics.empty()) nics.push_back(DefaultInterface());
  return nics;
}

std::vector<std::string> ReadNicNames(const Settings& settings, const std::string& key) {
  constexpr std::string_view kAllowed = "abcdefghijklmnopqrstuvwxyz0123456789_-.:";
  std::vector<std::string> nics;
  for (std::string name : Split(Join(settings.List(key), ","), ", \t")) {
    if (Lower(name).find_first_not_of(kAllowed) != std::string::npos) {
      throw settings.Mistake(key, {fmt::format("\"{}\" is not the name of a NIC", Printable(name)),
                                   "write an RDMA port like mlx5_0:1, or an interface like eth0"});
    }
    if (IsFolder(FolderOfAdapter(name) + "/ports")) name += ":1";
    if (std::ranges::count(nics, name) == 0) nics.push_back(name);
  }
  if (nics.empty() && settings.Has(key))
    throw settings.Mistake(key, {key + " names no NIC", "name one, or leave it out"});
  return nics;
}

std::optional<Problem> FindNicAbsence(const std::string& nic) {
  if (IsRdmaNic(nic) ? IsFolder(FolderOfNic(nic)) : if_nametoindex(nic.c_str()) != 0)
    return std::nullopt;
  std::vector<std::string> present = RdmaNics();
  for (const InterfaceAddress& one : InterfaceAddresses()) {
    if (std::ranges::count(present, one.interface) == 0) present.push_back(one.interface);
  }
  return Problem{"this machine has no NIC " + nic, Suggest(nic, present)};
}

std::string InterfaceOf(const std::string& address) {
  if (address.starts_with("127.")) return "lo";
  const std::vector<InterfaceAddress> addresses = InterfaceAddresses();
  const auto found = std::ranges::find(addresses, address, &InterfaceAddress::address);
  return found == addresses.end() ? "" : found->interface;
}

std::string SpeedOfNic(const std::string& nic) {
  // The files hold "400 Gb/sec (4X NDR)" and "25000", which is in Mb/s.
  const bool is_rdma = IsRdmaNic(nic);
  const std::string text =
      ReadSystemFile(FolderOfNic(nic) + (is_rdma ? "/rate" : "/speed")).value_or("");
  const double speed = ParseNumber(text.substr(0, text.find(' '))).value_or(0);
  return speed > 0 ? fmt::format("{} Gb/s", is_rdma ? speed : speed / 1000) : "";
}

std::optional<int> NumaNodeOfNic(const std::string& nic) {
  const std::int64_t node =
      ParseInteger(ReadSystemFile(PciFolderOfNic(nic) + "/numa_node").value_or("")).value_or(-1);
  return node >= 0 ? std::optional(static_cast<int>(node)) : std::nullopt;
}

int Closeness(const std::string& nic, const Device& gpu) {
  std::error_code absent;
  const auto ours = std::filesystem::canonical(PciFolderOfNic(nic), absent);
  const auto theirs =
      std::filesystem::canonical(SysfsRoot() + "/bus/pci/devices/" + gpu.pci_address, absent);
  const auto parting = std::mismatch(ours.begin(), ours.end(), theirs.begin(), theirs.end()).first;
  const bool shares_node = std::ranges::count(gpu.numa_nodes, NumaNodeOfNic(nic).value_or(-1)) > 0;
  return 2 * static_cast<int>(std::distance(ours.begin(), parting)) + (shares_node ? 1 : 0);
}

std::string DescribeRoute(const TextMap& environment) {
  const std::string route = "over " + TextOr(environment, kTransport);
  const std::string gpu_memory = TextOr(environment, kGpuMemory);
  return gpu_memory.empty() ? route : fmt::format("{}, {}", route, gpu_memory);
}

}  // namespace benchwatch::jobs
