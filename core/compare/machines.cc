#include "core/compare/machines.h"

#include <fmt/core.h>

#include <set>

#include "core/compare/cards.h"

namespace benchwatch {

TextMap MachineOf(const Measurement& run) {
  TextMap facts;
  if (!run.key.host.empty()) facts["host"] = run.key.host;
  for (const char* name : {"host", "gpu", "gpuid", "vram", "vbios", "perflevel", "driver", "rocm",
                           "cpu", "ram", "distro", "kernel"}) {
    if (const auto found = run.environment.find(name); found != run.environment.end())
      facts[name] = found->second;
  }
  if (IsPooled(run) && CardOf(run).host.empty()) facts.erase("host");
  return facts;
}

std::vector<std::string> StackChanges(const Measurement& before, const Measurement& after) {
  TextMap facts = MachineOf(after);
  for (const char* name : {"runtime", "blas"}) {
    if (after.environment.contains(name)) facts[name] = after.environment.at(name);
  }
  std::vector<std::string> changes;
  for (const auto& [name, value] : facts) {
    const auto old = before.environment.find(name);
    if (old != before.environment.end() && old->second != value)
      changes.push_back(fmt::format("{}: {} -> {}", name, old->second, value));
  }
  return changes;
}

ComparedMachines::ComparedMachines(const ComparisonInput& input) {
  for (const Side& side : input.history) Add(side);
  Add(input.reference);
  for (const Side& side : input.candidates) Add(side);
}

void ComparedMachines::Add(const Side& side) {
  std::set<std::pair<std::size_t, std::string>> listed;
  for (const Measurement& run : side.results) {
    const auto [found, is_new] = positions_.try_emplace(MachineOf(run), machines_.size());
    if (is_new) {
      ComparedMachine& machine = machines_.emplace_back(ComparedMachine{found->first});
      for (const char* name : {"clock_mhz", "memory_clock_mhz"}) {
        if (run.telemetry.contains(name)) machine.clocks[name] = run.telemetry.at(name);
      }
    }
    const bool is_one_run = side.results.front().run == side.results.back().run;
    const std::string& name = is_one_run || run.run.empty() ? side.name : run.run;
    if (listed.emplace(found->second, name).second) machines_[found->second].runs.push_back(name);
  }
}

}  // namespace benchwatch
