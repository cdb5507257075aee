#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "core/os/files.h"
#include "core/os/temporary_folder.h"

namespace benchwatch {

// A sysfs with RDMA adapters. While it lives, this process and its children read it as their own.
class RdmaSysfs {
 public:
  RdmaSysfs() { setenv("BENCHWATCH_SYSFS", root_.path().c_str(), 1); }
  ~RdmaSysfs() { unsetenv("BENCHWATCH_SYSFS"); }

  void Write(const std::string& path, const std::string& content) const {
    std::filesystem::create_directories(std::filesystem::path(root_.File(path)).parent_path());
    WriteFile(root_.File(path), content + "\n");
  }

  // An adapter with one port, behind the PCIe switch `bridge`.
  void AddAdapter(const std::string& name, const std::string& state = "4: ACTIVE",
                  const std::string& bridge = "a") const {
    const std::string folder = "class/infiniband/" + name;
    Write(folder + "/ports/1/state", state);
    Write(folder + "/ports/1/rate", "400 Gb/sec (4X NDR)");
    Attach(folder + "/device", bridge, name);
  }

  void AddGpu(const std::string& pci_address, const std::string& bridge) const {
    Attach("bus/pci/devices/" + pci_address, bridge, pci_address);
  }

 private:
  void Attach(const std::string& link, const std::string& bridge, const std::string& name) const {
    const std::string device = "devices/" + bridge + "/" + name;
    Write(device + "/numa_node", "0");
    std::filesystem::create_directories(std::filesystem::path(root_.File(link)).parent_path());
    std::filesystem::create_directory_symlink(root_.File(device), root_.File(link));
  }

  TemporaryFolder root_;
};

}  // namespace benchwatch
