#pragma once

// This machine's NICs, as the kernel lists them. A NIC is a port of an RDMA adapter, named as in
// "mlx5_0:1", or else a network interface such as "eth0", which carries TCP.

#include <optional>
#include <string>
#include <vector>

#include "core/config/settings.h"
#include "core/model/host.h"
#include "core/model/series.h"

namespace benchwatch::jobs {

bool IsRdmaNic(const std::string& nic);

// The folder in sysfs of an RDMA port or a network interface.
std::string FolderOfNic(const std::string& nic);

// Every RDMA port, in the order of the adapters' names, whether it is active or not.
std::vector<std::string> RdmaNics();
bool IsActiveRdmaNic(const std::string& nic);
// Whether the kernel says that the link of an RDMA port or a network interface is down.
bool IsNicDown(const std::string& nic);

// The active RDMA ports. Without any, the interface of the default route, or else the first that is
// up, or else loopback.
std::vector<std::string> DefaultNics();

// Reads a list of NICs. An adapter's name without a port stands for its port 1.
std::vector<std::string> ReadNicNames(const Settings& settings, const std::string& key);

// What keeps a job from naming `nic` here. A port whose link is down may be named.
std::optional<Problem> FindNicAbsence(const std::string& nic);

// The interface that has this IP address. Empty if none has.
std::string InterfaceOf(const std::string& address);

// Such as "400 Gb/s". Empty if it is not known.
std::string SpeedOfNic(const std::string& nic);

// Nothing if it is not known.
std::optional<int> NumaNodeOfNic(const std::string& nic);

// Higher for a NIC that shares more of its path through the PCIe tree with `gpu`, or its NUMA node.
int Closeness(const std::string& nic, const Device& gpu);

// In a result's environment: the way that data takes between a GPU and a NIC.
inline constexpr const char* kGpuMemory = "gpu_memory";

// How a result's data has travelled, such as "over tcp", for `benchwatch run` to show.
std::string DescribeRoute(const TextMap& environment);

}  // namespace benchwatch::jobs
