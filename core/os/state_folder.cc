#include "core/os/state_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "core/base/error.h"
#include "core/os/files.h"

namespace benchwatch {

namespace fs = std::filesystem;

void MakePrivateFolder(const std::string& folder) {
  std::error_code error;
  if (fs::create_directories(folder, error)) {
    fs::permissions(folder, fs::perms::others_all, fs::perm_options::remove, error);
  }
  if (error) {
    throw Error(folder, {.cause = "cannot create this folder: " + error.message(),
                         .remedy = "give --state-dir a folder that this user may write to"});
  }
}

StateFolder::StateFolder(const std::string& path, std::string_view service)
    : path_(AbsolutePath(path)) {
  MakePrivateFolder(path_);
  struct statfs file_system {};
  if (statfs(path_.c_str(), &file_system) == 0 && file_system.f_type == NFS_SUPER_MAGIC) {
    throw Error(path_, {.cause = "is on NFS, where SQLite cannot keep its data safe",
                        .remedy = "give --state-dir a folder on a local disk"});
  }
  const std::string lock_file = File(fmt::format("{}.lock", service));
  lock_ = Descriptor(open(lock_file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0640));
  if (lock_ && flock(lock_.get(), LOCK_EX | LOCK_NB) == 0) return;
  if (errno == EWOULDBLOCK) {
    throw Error(
        path_, {.cause = fmt::format("another {} is using this folder", service),
                .remedy = fmt::format(
                    "stop it first; to run a second {0}, give that its own --state-dir", service)});
  }
  throw Error(lock_file, {.cause = "cannot be locked: " + SystemMessage(errno),
                          .remedy = "give --state-dir a folder that this user may write to"});
}

void StateFolder::HandOver(std::string_view name) const {
  struct stat folder {};
  if (geteuid() != 0 || stat(path_.c_str(), &folder) != 0) return;
  if (fchown(lock_.get(), folder.st_uid, folder.st_gid) != 0 ||
      lchown(File(name).c_str(), folder.st_uid, folder.st_gid) != 0) {
    throw Error(File(name), {"cannot be given to the folder's owner: " + SystemMessage(errno)});
  }
}

std::string StateFolder::File(std::string_view name) const { return fs::path(path_) / name; }

}  // namespace benchwatch
