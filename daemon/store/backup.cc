#include "daemon/store/backup.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "core/os/files.h"
#include "core/os/new_file.h"
#include "daemon/store/damage_monitor.h"
#include "daemon/store/schema.h"

namespace benchwatch::daemon {
namespace {

constexpr std::size_t kPieceBytes = 1U << 20U;

// A database that is of no use once the work on it ends, well or badly.
class SpareFile {
 public:
  explicit SpareFile(std::string path) : path_(std::move(path)) { Remove(); }
  SpareFile(const SpareFile&) = delete;
  SpareFile& operator=(const SpareFile&) = delete;
  ~SpareFile() { Remove(); }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  void Remove() const {
    for (const char* suffix : {"", "-wal", "-shm"}) unlink((path_ + suffix).c_str());
  }

  std::string path_;
};

void ReadPieces(const std::string& file, const std::function<void(std::string_view)>& write) {
  const Descriptor input(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  std::string piece(kPieceBytes, '\0');
  while (true) {
    const ssize_t bytes = input ? read(input.get(), piece.data(), piece.size()) : -1;
    if (bytes == 0) return;
    if (bytes < 0)
      throw InputError(file, {"cannot be read: " + SystemMessage(errno),
                              "check its name, and that this user may read it"});
    write(std::string_view(piece).substr(0, bytes));
  }
}

void Copy(const std::string& from, const std::string& to) {
  NewFile output(to);
  ReadPieces(from, [&output](std::string_view piece) { output.Write(piece); });
  output.Finish();
}

void CheckWhole(const std::string& file, const std::function<bool()>& go_on = {}) {
  const Database database(file);
  if (database.Integer("PRAGMA application_id") != StoreSchema().application_id) {
    throw StoreError({"is no backup of a benchwatch daemon"});
  }
  // SQLite would fill up a last page that is cut short with zeros.
  if (std::filesystem::file_size(file) % database.Integer("PRAGMA page_size").value() != 0) {
    throw StoreError({"is cut short"});
  }
  database.CheckPages(go_on);
}

// A token that was revoked after the backup stays so, if the database that says so can be read.
void CarryRevocations(const std::string& file, Store& restored) {
  std::map<std::string, Token> later;
  try {
    later = Store(file, Store::Access::kRead).tokens().All();
  } catch (const StoreError&) {
    return;
  }
  for (const auto& [hash, token] : restored.tokens().All()) {
    if (const auto revoked = later[hash].revoked) restored.tokens().Revoke(token.id, *revoked);
  }
}

}  // namespace

void ReadBackup(ReadPool& readers, const std::string& spare_file,
                const std::function<bool()>& go_on,
                const std::function<void(std::string_view)>& write) {
  const SpareFile copy(spare_file);
  readers.Read([&](Store& store) { store.CopyTo(copy.path(), go_on); });
  try {
    CheckWhole(copy.path(), go_on);
  } catch (const DamageError&) {
    readers.ReportDamage(DamageError({"a backup has found a bad page"}));
    throw DamageError({"the database is damaged, so a backup of it could not be restored",
                       "keep the older backups, and restore the latest of them"});
  }
  ReadPieces(copy.path(), [&](std::string_view piece) {
    if (!go_on()) throw Error({"the backup was cut short"});
    write(piece);
  });
}

std::string Restore(const std::string& backup, const std::string& file) {
  const SpareFile copy(file + ".restoring");
  Copy(backup, copy.path());
  // A database that an earlier restore set aside may have its latest results there.
  if (std::filesystem::exists(backup + "-wal")) Copy(backup + "-wal", copy.path() + "-wal");
  try {
    CheckWhole(copy.path());
    Store restored(copy.path(), Store::Access::kWrite);
    CarryRevocations(file, restored);
  } catch (const StoreError& error) {
    throw InputError(backup, {error.problem().cause,
                              "give a whole file from `benchwatch backup`, of this release or an "
                              "older one; nothing was changed"});
  }
  std::string old = std::filesystem::exists(file) ? FreeName(file + ".replaced") : "";
  MoveDatabase(file, old.empty() ? FreeName(file + ".replaced") : old);
  MoveDatabase(copy.path(), file);
  unlink(DamageNoteOf(file).c_str());
  return old;
}

}  // namespace benchwatch::daemon
