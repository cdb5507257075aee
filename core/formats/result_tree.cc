// The part of result_file.h that deals with folders.

#include <algorithm>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/result_file.h"

namespace benchwatch {
namespace {

bool EndsWithAny(const std::string& path, std::initializer_list<std::string_view> ends) {
  const std::string lower = Lower(path);
  return std::any_of(ends.begin(), ends.end(), [&](auto end) { return lower.ends_with(end); });
}

// rrperf's and nvbench's readers use these, or have no use for them.
bool IsSideFile(const std::string& path, const ReadingSettings& settings) {
  if (path.find(".json-bin/") != std::string::npos ||
      EndsWithAny(path, {"/timestamp.txt", "/git-commit.txt", "/machine-specs.txt"})) {
    return true;
  }
  return !settings.regex && path.ends_with(".log") &&
         StampOf(path.substr(0, path.size() - 3) + "yaml");
}

void WarnOfUnknown(const std::string& folder, std::vector<std::string> files,
                   const ReadingSettings& settings) {
  constexpr std::size_t kNamed = 5;
  const std::size_t count = files.size();
  if (count == 0) return;
  files.resize(std::min(count, kNamed));
  for (std::string& file : files) file.erase(0, file.find_first_not_of('/', folder.size()));
  if (count > kNamed) files.push_back("and " + std::to_string(count - kNamed) + " more");
  settings.warn(Error(folder, {"passed over " + Count(static_cast<std::int64_t>(count), "file") +
                               " in no known format: " + Join(files, ", ")}));
}

}  // namespace

std::vector<ReadResult> ReadFoundFile(const std::string& path, const ReadingSettings& settings,
                                      std::vector<std::string>& unknown) {
  if (IsSideFile(path, settings)) return {};
  const std::string start = ReadStartOfFile(path);
  if (start.starts_with("# env:") && !settings.regex) {
    settings.warn(Error(path, {"this benchmark left no result: it crashed, or was skipped"}));
    return {};
  }
  // An empty result file is a program that died; any other empty file is nothing.
  const bool named_as_result = EndsWithAny(path, {".json", ".jsonl", ".yaml", ".csv"});
  try {
    if (!LooksBinary(start) && (named_as_result || !Trim(start).empty())) {
      return ReadResultFile(path, settings);
    }
  } catch (const UnknownFormatError&) {
    if (EndsWithAny(path, {".jsonl"}) && !settings.regex) throw;
  }
  unknown.push_back(path);
  return {};
}

ExitStatus ForEachResultFile(const std::vector<std::string>& paths, const ReadingSettings& settings,
                             const TakeResults& take, std::vector<std::string>& bad) {
  ExitStatus status = ExitStatus::kFine;
  const auto refuse = [&](const std::string& path, const Error& error) {
    status = MoreUrgent(status, Complain(error));
    bad.push_back(path);
  };
  for (const std::string& path : paths) {
    const bool is_folder = path != "-" && IsFolder(path);
    const std::vector<std::string> files = is_folder ? ListTree(path) : std::vector{path};
    std::vector<std::string> unknown;
    const std::size_t bad_before = bad.size();
    bool found = false;
    for (const std::string& file : files) {
      std::vector<ReadResult> results;
      try {
        results =
            is_folder ? ReadFoundFile(file, settings, unknown) : ReadResultFile(file, settings);
      } catch (const Error& error) {
        refuse(file, error);
      }
      found = found || !results.empty();
      if (!results.empty()) take(file, std::move(results));
    }
    WarnOfUnknown(path, std::move(unknown), settings);
    if (!found && bad.size() == bad_before) {
      refuse(path, InputError(path, {"there is no result file in this folder",
                                     "name a file, to see why it is not read"}));
    }
  }
  return status;
}

ExitStatus ForEachResultFile(const std::vector<std::string>& paths, const ReadingSettings& settings,
                             const TakeResults& take) {
  std::vector<std::string> bad;
  return ForEachResultFile(paths, settings, take, bad);
}

}  // namespace benchwatch
