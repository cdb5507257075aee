#include "worker/repository/build_cache.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "core/base/error.h"
#include "core/base/regex.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/os/files.h"

namespace benchwatch::worker {
namespace {

namespace fs = std::filesystem;

std::string SizeFileOf(const std::string& entry) { return entry + ".size"; }

// Calls `visit` with everything under `folder`. It follows no link, and a build may be adding and
// removing files meanwhile.
template <typename Visit>
void VisitTree(const std::string& folder, const Visit& visit) {
  for (const std::string& name : ListFolder(folder)) {
    const std::string path = fs::path(folder) / name;
    struct stat about {};
    if (lstat(path.c_str(), &about) != 0) continue;
    visit(path, about);
    if (S_ISDIR(about.st_mode)) VisitTree(path, visit);
  }
}

std::uint64_t DiskUsageOf(const std::string& folder) {
  constexpr std::uint64_t kBlockBytes = 512;
  std::uint64_t bytes = 0;
  VisitTree(folder, [&bytes](const std::string& /*path*/, const struct stat& about) {
    bytes += kBlockBytes * static_cast<std::uint64_t>(about.st_blocks);
  });
  return bytes;
}

std::uint64_t SizeOfEntry(const std::string& entry) {
  const auto recorded = ParseInteger(ReadSystemFile(SizeFileOf(entry)).value_or(""));
  return recorded ? static_cast<std::uint64_t>(*recorded) : DiskUsageOf(entry);
}

}  // namespace

BuildCache::BuildCache(std::string folder, std::uint64_t most_bytes, std::vector<std::string> kept)
    : folder_(std::move(folder)), most_bytes_(most_bytes), kept_(std::move(kept)) {
  std::error_code error;
  fs::create_directories(folder_, error);
  if (!error) return;
  throw Error(folder_, {"cannot be created: " + error.message(),
                        "set folder under [builds] to one that the jobs' user may write to"});
}

bool BuildCache::IsFinished(const std::string& entry) {
  return IsFolder(entry) && StampOf(SizeFileOf(entry));
}

void BuildCache::MarkFinished(const std::string& entry) {
  WriteFile(SizeFileOf(entry), std::to_string(DiskUsageOf(entry)));
}

void BuildCache::MarkUsed(const std::string& entry) {
  std::error_code ignored;
  fs::last_write_time(SizeFileOf(entry), fs::file_time_type::clock::now(), ignored);
}

void BuildCache::Remove(const std::string& entry) {
  std::error_code error;
  fs::remove(SizeFileOf(entry), error);
  // Some build tools make their folders read-only.
  VisitTree(entry, [](const std::string& path, const struct stat& about) {
    if (S_ISDIR(about.st_mode)) chmod(path.c_str(), S_IRWXU);
  });
  fs::remove_all(entry, error);
  if (error) throw Error(entry, {"cannot be removed: " + error.message()});
}

void BuildCache::MakeRoomFor(const std::string& growing) const {
  if (most_bytes_ == 0) return;
  std::uint64_t total = DiskUsageOf(growing);
  std::vector<std::tuple<fs::file_time_type, std::string, std::uint64_t>> removable;
  for (const std::string& entry : Entries()) {
    if (entry == growing) continue;
    const std::uint64_t bytes = SizeOfEntry(entry);
    total += bytes;
    if (std::ranges::count(kept_, entry) > 0) continue;
    std::error_code unfinished;  // Its time is then the earliest that there is.
    removable.emplace_back(fs::last_write_time(SizeFileOf(entry), unfinished), entry, bytes);
  }
  std::ranges::sort(removable);
  for (const auto& [used, entry, bytes] : removable) {
    if (total <= most_bytes_) return;
    Remove(entry);
    total -= bytes;
  }
  if (total <= most_bytes_) return;
  throw Error({fmt::format("the clones and builds that are in use are over the disk limit of {}",
                           FormatSize(most_bytes_)),
               "raise size under [builds]"});
}

std::vector<std::string> BuildCache::FinishedEntries() const {
  std::vector<std::string> entries = Entries();
  std::erase_if(entries, [](const std::string& entry) { return !IsFinished(entry); });
  return entries;
}

// The folder may hold other things, which must never be removed.
std::vector<std::string> BuildCache::Entries() const {
  static const Regex ours("^(clone-[0-9a-f]{12}|build-[0-9a-f]{12}-[0-9a-f]{12})$");
  std::vector<std::string> entries;
  for (const std::string& name : ListFolder(folder_)) {
    if (ours.Find(name)) entries.push_back(fs::path(folder_) / name);
  }
  return entries;
}

}  // namespace benchwatch::worker
