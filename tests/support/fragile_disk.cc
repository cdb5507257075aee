#include "tests/support/fragile_disk.h"

#include <sqlite3.h>

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <vector>

#include "core/os/files.h"

namespace benchwatch {

struct FragileDisk::State {
  struct Change {
    std::size_t offset = 0;
    std::optional<std::string> bytes;  // Absent: the file is cut off at the offset.

    void ApplyTo(std::string& content) const {
      content.resize(bytes ? std::max(content.size(), offset + bytes->size()) : offset);
      if (bytes) content.replace(offset, bytes->size(), *bytes);
    }
  };
  struct File {
    std::string synced;
    std::vector<Change> unsynced;
  };
  // A file that is open, with the real methods, and the copy of them in which some are ours.
  struct Handle {
    std::string path;
    const sqlite3_io_methods* real = nullptr;
    sqlite3_io_methods ours{};
  };

  sqlite3_vfs vfs{};  // First, so that its callbacks can find the rest.
  sqlite3_vfs* real = nullptr;
  std::mutex mutex;
  std::map<std::string, File> files;
  std::map<sqlite3_file*, Handle> handles;
  std::int64_t until_failure = -1;
  bool has_failed = false;
};

namespace {

using State = FragileDisk::State;

constexpr const char* kName = "fragile";

State& Current() { return *reinterpret_cast<State*>(sqlite3_vfs_find(kName)); }

// Does `operation`, unless it is the one to fail with `failure`.
template <typename Operation>
int Attempt(sqlite3_file* file, int failure, const Operation& operation) {
  State& state = Current();
  const std::lock_guard lock(state.mutex);
  if (--state.until_failure == 0) {
    state.has_failed = true;
    return failure;
  }
  const State::Handle& handle = state.handles.at(file);
  return operation(*handle.real, state.files[handle.path]);
}

int Read(sqlite3_file* file, void* bytes, int size, sqlite3_int64 offset) {
  return Attempt(file, SQLITE_IOERR_READ, [&](const auto& real, State::File& /*kept*/) {
    return real.xRead(file, bytes, size, offset);
  });
}

int Write(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) {
  return Attempt(file, SQLITE_FULL, [&](const auto& real, State::File& kept) {
    kept.unsynced.push_back(
        {static_cast<std::size_t>(offset), std::string(static_cast<const char*>(bytes), size)});
    return real.xWrite(file, bytes, size, offset);
  });
}

int Truncate(sqlite3_file* file, sqlite3_int64 size) {
  return Attempt(file, SQLITE_IOERR_TRUNCATE, [&](const auto& real, State::File& kept) {
    kept.unsynced.push_back({static_cast<std::size_t>(size), std::nullopt});
    return real.xTruncate(file, size);
  });
}

int Sync(sqlite3_file* file, int /*flags*/) {
  return Attempt(file, SQLITE_IOERR_FSYNC, [](const auto& /*real*/, State::File& kept) {
    for (const State::Change& change : kept.unsynced) change.ApplyTo(kept.synced);
    kept.unsynced.clear();
    return SQLITE_OK;
  });
}

int Open(sqlite3_vfs* /*vfs*/, const char* path, sqlite3_file* file, int flags, int* out_flags) {
  State& state = Current();
  const std::lock_guard lock(state.mutex);
  const int code = state.real->xOpen(state.real, path, file, flags, out_flags);
  if (code != SQLITE_OK || path == nullptr) return code;
  if (!state.files.contains(path)) state.files[path].synced = ReadBytes(path);
  State::Handle& handle = state.handles[file] = {path, file->pMethods, *file->pMethods};
  handle.ours.xRead = Read;
  handle.ours.xWrite = Write;
  handle.ours.xTruncate = Truncate;
  handle.ours.xSync = Sync;
  file->pMethods = &handle.ours;
  return code;
}

int Delete(sqlite3_vfs* /*vfs*/, const char* path, int sync_folder) {
  State& state = Current();
  const std::lock_guard lock(state.mutex);
  state.files.erase(path);
  return state.real->xDelete(state.real, path, sync_folder);
}

}  // namespace

FragileDisk::FragileDisk() : state_(std::make_unique<State>()) {
  state_->real = sqlite3_vfs_find(nullptr);
  state_->vfs = *state_->real;
  state_->vfs.zName = kName;
  state_->vfs.xOpen = Open;
  state_->vfs.xDelete = Delete;
  sqlite3_vfs_register(&state_->vfs, /*makeDflt=*/1);
}

FragileDisk::~FragileDisk() {
  sqlite3_vfs_unregister(&state_->vfs);
  sqlite3_vfs_register(state_->real, /*makeDflt=*/1);
}

void FragileDisk::FailOperation(std::int64_t number) {
  const std::lock_guard lock(state_->mutex);
  state_->until_failure = number;
  state_->has_failed = false;
}

bool FragileDisk::has_failed() const {
  const std::lock_guard lock(state_->mutex);
  return state_->has_failed;
}

void FragileDisk::CopyRemains(const std::string& folder, double share_kept, unsigned seed) const {
  const std::lock_guard lock(state_->mutex);
  std::mt19937 random(seed);
  for (const auto& [path, file] : state_->files) {
    if (!std::filesystem::exists(path)) continue;
    std::string content = file.synced;
    for (const State::Change& change : file.unsynced) {
      if (std::bernoulli_distribution(share_kept)(random)) change.ApplyTo(content);
    }
    WriteFile(folder / std::filesystem::path(path).filename(), content);
  }
}

}  // namespace benchwatch
