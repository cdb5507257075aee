#include "daemon/store/sqlite/backup.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <map>
#include <utility>

#include "core/os/descriptor.h"
#include "core/os/new_file.h"
#include "daemon/store/move_mark.h"
#include "daemon/store/sqlite/damage_monitor.h"
#include "daemon/store/sqlite/schema.h"
#include "daemon/store/sqlite/sqlite_store.h"

namespace benchwatch::daemon {
namespace {

constexpr std::size_t kChunkBytes = 1U << 20U;

// Removes the database `file` and its log now, and again when the result is destroyed.
[[nodiscard]] auto UseAsScratch(const std::string& file) {
  const auto remove = [file] {
    for (const char* suffix : {"", "-wal", "-shm"}) unlink((file + suffix).c_str());
  };
  remove();
  return absl::MakeCleanup(remove);
}

void ReadChunks(const std::string& file, const std::function<void(std::string_view)>& write) {
  const Descriptor input(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  std::string chunk(kChunkBytes, '\0');
  while (true) {
    const ssize_t bytes = input ? read(input.get(), chunk.data(), chunk.size()) : -1;
    if (bytes == 0) return;
    if (bytes < 0)
      throw InputError(file, {"cannot be read: " + SystemMessage(errno),
                              "check its name, and that this user may read it"});
    write(std::string_view(chunk).substr(0, bytes));
  }
}

void Copy(const std::string& from, const std::string& to) {
  NewFile output(to);
  ReadChunks(from, [&output](std::string_view chunk) { output.Write(chunk); });
  output.Finish();
}

void CheckBackup(const std::string& file, const std::function<bool()>& keep_going = {}) {
  const SqliteDatabase database(file);
  if (database.Integer("PRAGMA application_id") != StoreSchema().application_id) {
    throw StoreError({"is no backup of a benchwatch daemon"});
  }
  // SQLite would fill up a last page that is cut short with zeros.
  if (std::filesystem::file_size(file) % database.Integer("PRAGMA page_size").value() != 0) {
    throw StoreError({"is cut short"});
  }
  database.CheckPages(keep_going);
}

// Whoever restores a file that the store has moved away from means to go back to it.
void AllowUseAfterMove(const std::string& file) {
  SqliteDatabase database = OpenForWriting(file);
  UndoMovedMark(database);
}

// If the old database can still be read, a token that was revoked after the backup stays revoked.
// Those that have replaced it are copied, or every agent that has rotated would be locked out.
void CopyTokenChanges(const std::string& file, Store& restored) {
  std::map<std::int64_t, std::pair<std::string, Token>> later;  // With their hashes, oldest first.
  try {
    const std::map<std::string, Token> all =
        Store(OpenSqliteStore(file, StoreAccess::kRead)).tokens().All();
    for (const auto& [hash, token] : all) later[token.id] = {hash, token};
  } catch (const StoreError&) {
    return;
  }
  const std::map<std::string, Token> known = restored.tokens().All();
  std::map<std::int64_t, std::int64_t> restored_ids;
  for (auto& [id, entry] : later) {
    auto& [hash, token] = entry;
    if (known.contains(hash)) {
      restored_ids[id] = known.at(hash).id;
    } else if (restored_ids.contains(token.replaces)) {
      token.replaces = restored_ids.at(token.replaces);
      restored_ids[id] = restored.tokens().Add(hash, token);
    } else {
      continue;
    }
    if (token.revoked) restored.tokens().Revoke(restored_ids.at(id), *token.revoked);
  }
}

}  // namespace

void ReadBackup(ReadPool& readers, const std::string& spare_file,
                const std::function<bool()>& keep_going,
                const std::function<void(std::string_view)>& write) {
  const auto cleanup = UseAsScratch(spare_file);
  readers.Read([&](Store& store) { store.connection().CopyTo(spare_file, keep_going); });
  try {
    CheckBackup(spare_file, keep_going);
  } catch (const DamageError&) {
    readers.ReportDamage(DamageError({"a backup has found a bad page"}));
    throw DamageError({"the database is damaged, so a backup of it could not be restored",
                       "keep the older backups, and restore the latest of them"});
  }
  ReadChunks(spare_file, [&](std::string_view chunk) {
    if (!keep_going()) throw Error({"the backup was cut short"});
    write(chunk);
  });
}

std::string Restore(const std::string& backup, const std::string& file) {
  const std::string copy = file + ".restoring";
  const auto cleanup = UseAsScratch(copy);
  Copy(backup, copy);
  // A database that an earlier restore set aside may have its latest results in its log.
  if (std::filesystem::exists(backup + "-wal")) Copy(backup + "-wal", copy + "-wal");
  try {
    CheckBackup(copy);
    AllowUseAfterMove(copy);
    Store restored(OpenSqliteStore(copy, StoreAccess::kWrite));
    CopyTokenChanges(file, restored);
  } catch (const StoreError& error) {
    throw InputError(backup, {error.problem().cause,
                              "give a whole file from `benchwatch backup`, of this release or an "
                              "older one; nothing was changed"});
  }
  std::string old = std::filesystem::exists(file) ? FreeName(file + ".replaced") : "";
  MoveDatabase(file, old.empty() ? FreeName(file + ".replaced") : old);
  MoveDatabase(copy, file);
  unlink(DamageMarkerOf(file).c_str());
  return old;
}

}  // namespace benchwatch::daemon
