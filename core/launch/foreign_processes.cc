#include "core/launch/foreign_processes.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "core/base/text.h"
#include "core/launch/processes.h"
#include "core/os/files.h"

namespace benchwatch {
namespace {

// The driver can still list a program of ours that ended before we first saw it. So an id that is
// left over counts as a user's only if this many readings in a row have one.
constexpr int kReadingsToBeSure = 3;
// An id that is still listed this many readings after its process has ended was a user's all along.
constexpr int kMostReadingsAfterEnd = 30;
// The driver keeps about 12 MiB for each process of ours. A CUDA context takes hundreds.
constexpr std::int64_t kLeastBytesOfHiddenProcess = 100 << 20;

// The workers that watch the GPUs or read their counters have another first argument.
bool IsMeasuringWorker(const std::string& proc, int process) {
  const auto line = ReadSystemFile(fmt::format("{}/{}/cmdline", proc, process));
  const std::vector<std::string> words = Split(line.value_or(""), std::string_view("\0", 1));
  return words.size() > 1 && words[1] == "run";
}

// True as well if we may not look at the process's files.
bool MayHaveDriverOpen(const std::string& proc, int process) {
  std::error_code error;
  std::filesystem::directory_iterator file(fmt::format("{}/{}/fd", proc, process), error);
  for (; !error && file != std::filesystem::directory_iterator(); file.increment(error)) {
    std::error_code closed;
    const std::filesystem::path target = std::filesystem::read_symlink(file->path(), closed);
    if (target == "/dev/nvidia-uvm" || target == "/dev/kfd") return true;
    if (closed == std::errc::permission_denied) return true;
  }
  return error == std::errc::permission_denied;
}

}  // namespace

std::optional<int> ForeignProcessMonitor::Find(const GpuUse& use) {
  if (ShowsHiddenProcess(use)) return 0;
  std::vector<int> foreign;
  std::vector<int> unknown;
  bool sees_ours = false;
  for (const int process : use.processes) {
    // A driver or a sandbox may give 0 or 1 for every process that it cannot name, ours or not. In
    // a container, 1 is also the agent or its parent, and neither uses a GPU.
    if (process <= 1 || process == self_) {
      unknown.push_back(process);
    } else if (ours_.contains(process) || Descends(proc_, process, self_)) {
      ours_.insert(process);
      sees_ours = true;
    } else {
      (ParentOf(proc_, process) ? foreign : unknown).push_back(process);
    }
  }
  if (std::ssize(foreign) > work_.outside_processes) return foreign.back();
  UnknownIds& known = unknown_by_gpu_[use.device];
  if (!work_.starts_programs) {
    if (sees_ours) return unknown.empty() ? std::nullopt : std::optional(unknown.back());
    // One id may always be the worker's. A second may be that of the worker before it.
    const std::vector<int> unmatched = MatchWithOurProcesses(unknown, known);
    return unknown.size() > 1 && !unmatched.empty() ? std::optional(unmatched.back())
                                                    : std::nullopt;
  }

  // Once the driver has named a process of ours, its ids are the same as those that we see.
  if (ours_.empty()) unknown = MatchWithOurProcesses(unknown, known);
  const bool too_many = std::ssize(foreign) + std::ssize(unknown) > work_.outside_processes;
  known.readings_with_too_many = too_many ? known.readings_with_too_many + 1 : 0;
  if (known.readings_with_too_many < kReadingsToBeSure) return std::nullopt;
  return unknown.back();
}

bool ForeignProcessMonitor::ShowsHiddenProcess(const GpuUse& use) {
  // A program that we start may use managed memory too.
  if (!use.unlisted_bytes || work_.managed_memory || work_.starts_programs) return false;
  UnlistedMemory& known = unlisted_by_gpu_[use.device];
  known.least_bytes =
      std::min(*use.unlisted_bytes, known.least_bytes.value_or(*use.unlisted_bytes));
  // With an empty list, the driver may be hiding our own worker.
  const bool has_more = !use.processes.empty() &&
                        *use.unlisted_bytes - *known.least_bytes >= kLeastBytesOfHiddenProcess;
  known.readings_with_more = has_more ? known.readings_with_more + 1 : 0;
  return known.readings_with_more >= kReadingsToBeSure;
}

std::vector<int> ForeignProcessMonitor::MatchWithOurProcesses(const std::vector<int>& ids,
                                                              UnknownIds& known) const {
  auto earlier = std::exchange(known.matches_by_id, {});
  std::vector<int> unmatched;
  for (const int id : ids) {
    auto entry = earlier.extract(id);
    if (entry && !ParentOf(proc_, entry.mapped().process)) ++entry.mapped().readings_since_its_end;
    if (entry && entry.mapped().readings_since_its_end <= kMostReadingsAfterEnd) {
      known.matches_by_id.insert(std::move(entry));
    } else {
      unmatched.push_back(id);
    }
  }
  if (unmatched.empty()) return unmatched;

  for (const std::string& name : ListFolder(proc_)) {
    const auto process = static_cast<int>(ParseInteger(name).value_or(0));
    const bool is_matched = std::ranges::any_of(known.matches_by_id, [process](const auto& entry) {
      return entry.second.process == process;
    });
    if (is_matched || unmatched.empty() || !MayUseGpu(process)) continue;
    known.matches_by_id.emplace(unmatched.back(), UnknownIds::Match{process});
    unmatched.pop_back();
  }
  return unmatched;
}

bool ForeignProcessMonitor::MayUseGpu(int process) const {
  const int parent = ParentOf(proc_, process).value_or(0);
  if (!work_.starts_programs) return parent == self_ && IsMeasuringWorker(proc_, process);
  // Our own children are workers, which then open the driver only to read its sensors.
  return parent != self_ && Descends(proc_, parent, self_) && MayHaveDriverOpen(proc_, process);
}

std::string WhyInUse(const GpuUse& use, std::int64_t most_bytes, double most_percent) {
  if (!use.processes.empty()) {
    return fmt::format("process {} is using the GPU", use.processes.front());
  }
  if (use.memory_bytes > most_bytes) {
    return fmt::format("{} MiB of the GPU's memory are in use", use.memory_bytes >> 20);
  }
  return use.utilisation_percent > most_percent
             ? fmt::format("the GPU is {}% utilised", use.utilisation_percent)
             : "";
}

}  // namespace benchwatch
