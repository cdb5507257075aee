#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace benchwatch {

// Reads a list as Linux writes it, such as "0-3,8". The result is sorted, without repeats.
std::optional<std::vector<int>> ParseCpuList(std::string_view text);

// The shortest such list for sorted `cpus`.
std::string FormatCpuList(const std::vector<int>& cpus);

// The CPUs that this thread may run on.
std::vector<int> AllowedCpus();

// The CPUs of a NUMA node. Empty if there is no such node. Without NUMA, node 0 has them all.
std::vector<int> CpusOfNode(int node);

// Keeps this thread, and threads that it starts, on `cpus` while this object lives. An empty list
// changes nothing. Throws Error if none of them may be used.
class CpuBinding {
 public:
  explicit CpuBinding(const std::vector<int>& cpus);
  CpuBinding(const CpuBinding&) = delete;
  CpuBinding& operator=(const CpuBinding&) = delete;
  ~CpuBinding();

 private:
  std::vector<int> before_;
};

}  // namespace benchwatch
