#include "core/os/cpus.h"

#include <fmt/core.h>
#include <sched.h>

#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/os/files.h"

namespace benchwatch {
namespace {

bool BindThread(const std::vector<int>& cpus) {
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const int cpu : cpus) CPU_SET(cpu, &set);
  return sched_setaffinity(0, sizeof(set), &set) == 0;
}

}  // namespace

std::optional<std::vector<int>> ParseCpuList(std::string_view text) {
  std::set<int> cpus;
  for (const std::string& range : Split(text, ", ")) {
    const std::size_t dash = range.find('-');
    const auto first = ParseInteger(range.substr(0, dash));
    const auto last = dash == std::string::npos ? first : ParseInteger(range.substr(dash + 1));
    if (!first || !last || *first > *last || *last >= CPU_SETSIZE) return std::nullopt;
    for (auto cpu = *first; cpu <= *last; ++cpu) cpus.insert(static_cast<int>(cpu));
  }
  if (cpus.empty()) return std::nullopt;
  return std::vector(cpus.begin(), cpus.end());
}

std::string FormatCpuList(const std::vector<int>& cpus) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < cpus.size(); first = ++last) {
    while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) ++last;
    ranges.push_back(first == last ? std::to_string(cpus[first])
                                   : fmt::format("{}-{}", cpus[first], cpus[last]));
  }
  return Join(ranges, ",");
}

std::vector<int> AllowedCpus() {
  cpu_set_t set;
  CPU_ZERO(&set);
  sched_getaffinity(0, sizeof(set), &set);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &set)) cpus.push_back(cpu);
  }
  return cpus;
}

std::vector<int> CpusOfNode(int node) {
  const auto list = ReadSystemFile(fmt::format("/sys/devices/system/node/node{}/cpulist", node));
  if (list) return ParseCpuList(*list).value_or(std::vector<int>());
  return node == 0 ? AllowedCpus() : std::vector<int>();
}

CpuBinding::CpuBinding(const std::vector<int>& cpus) : before_(AllowedCpus()) {
  if (cpus.empty() || BindThread(cpus)) return;
  throw Error(
      {.cause = fmt::format("CPU {} does not exist, or this process may not use it", cpus.front()),
       .remedy = "choose from the CPUs that taskset -cp $$ lists"});
}

CpuBinding::~CpuBinding() { BindThread(before_); }

}  // namespace benchwatch
