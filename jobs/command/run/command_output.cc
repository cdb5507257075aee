#include "jobs/command/run/command_output.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <new>

#include "core/base/text.h"
#include "core/import/file_walk.h"
#include "core/import/result_file.h"
#include "jobs/common/run/user_program.h"

namespace benchwatch::jobs::command {
namespace {

constexpr std::size_t kMostResults = 50'000;
// Very short rows can take hundreds of times their size once they are parsed.
constexpr std::size_t kMostMemoryForReading = 512U << 20U;

// Makes an allocation fail once this process has grown by `bytes`. Returns the earlier limit.
rlimit LimitGrowth(std::size_t bytes) {
  constexpr std::size_t kDataPagesField = 5;
  const auto fields = Split(ReadSystemFile("/proc/self/statm").value_or(""), " ");
  const std::int64_t pages =
      fields.size() > kDataPagesField ? ParseInteger(fields[kDataPagesField]).value_or(0) : 0;
  rlimit before{};
  getrlimit(RLIMIT_DATA, &before);
  const rlimit limit{std::min<rlim_t>(before.rlim_cur, pages * getpagesize() + bytes),
                     before.rlim_max};
  setrlimit(RLIMIT_DATA, &limit);
  return before;
}

// The program may be writing the file, or may have removed it.
bool IsText(const std::string& file) {
  try {
    return !LooksBinary(ReadStartOfFile(file));
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

CommandOutput::CommandOutput(const CommandSpec& spec) : spec_(spec) {
  for (const std::string& file : Files()) stamps_[file] = StampOf(file).value_or("");
}

void CommandOutput::CheckSize() const {
  std::uintmax_t bytes = 0;
  for (const std::string& file : WrittenFiles()) {
    std::error_code gone;
    const std::uintmax_t size = std::filesystem::file_size(file, gone);
    // Binary files in a folder, such as checkpoints, are never read.
    if (!gone && (file == spec_.read || IsText(file))) bytes += size;
  }
  if (bytes <= kMostOutputBytes) return;
  throw Error(spec_.read,
              {fmt::format("the command wrote over the limit of {} MiB of output there",
                           kMostOutputBytes >> 20U),
               "have it write fewer results, and keep its logs and data somewhere else"});
}

std::vector<Measurement> CommandOutput::Read(const std::string& printed) const {
  CheckSize();
  try {
    const rlimit before = LimitGrowth(kMostMemoryForReading);
    const absl::Cleanup lift_limit = [&before] { setrlimit(RLIMIT_DATA, &before); };
    return Parse(printed);
  } catch (const std::bad_alloc&) {
    throw Error(
        {fmt::format("reading the command's output takes over the limit of {} MiB of memory",
                     kMostMemoryForReading >> 20U),
         "have it give fewer results and samples"});
  }
}

std::vector<std::string> CommandOutput::Files() const {
  if (spec_.read.empty() || spec_.read == kStandardOutput) return {};
  return IsFolder(spec_.read) ? ListTree(spec_.read) : std::vector{spec_.read};
}

std::vector<std::string> CommandOutput::WrittenFiles() const {
  std::vector<std::string> files = Files();
  std::erase_if(files, [this](const std::string& file) {
    const auto stamp = StampOf(file);
    const auto before = stamps_.find(file);
    return !stamp || (before != stamps_.end() && before->second == *stamp);
  });
  return files;
}

std::vector<Measurement> CommandOutput::Parse(const std::string& printed) const {
  const ReadingSettings settings{.benchmark = spec_.benchmark,
                                 .params = spec_.params,
                                 .unit = spec_.unit,
                                 .better = spec_.better,
                                 .regex = spec_.regex};
  std::vector<Measurement> results;
  const auto keep = [&results](std::vector<ReadResult> read) {
    if (results.size() + read.size() > kMostResults) {
      throw Error(
          {fmt::format("the command's output has over the limit of {} results", kMostResults),
           "have it give fewer, or split it into several jobs"});
    }
    for (ReadResult& result : read) results.push_back(std::move(result.measurement));
  };
  if (spec_.read == kStandardOutput) {
    keep(ParseResults(printed, "its output", settings));
    return results;
  }
  std::vector<std::string> unknown;
  for (const std::string& file : WrittenFiles()) {
    keep(file == spec_.read ? ReadResultFile(file, settings)
                            : ReadFoundFile(file, settings, unknown));
  }
  if (results.empty()) {
    throw InputError(spec_.read, {"the command wrote no results there",
                                  "check the path, which starts at the job's folder"});
  }
  return results;
}

}  // namespace benchwatch::jobs::command
