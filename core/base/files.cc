#include "core/base/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <iconv.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <memory>

#include "core/base/error.h"
#include "core/base/text.h"

namespace benchwatch {
namespace {

namespace fs = std::filesystem;

// Nothing on failure, with the reason in errno.
std::optional<std::string> ReadToEnd(const Descriptor& file) {
  if (!file) return std::nullopt;
  std::string bytes;
  std::array<char, 65536> buffer{};
  while (true) {
    const ssize_t count = read(file.get(), buffer.data(), buffer.size());
    if (count == 0) return bytes;
    if (count > 0) {
      bytes.append(buffer.data(), count);
    } else if (errno != EINTR) {
      return std::nullopt;
    }
  }
}

Descriptor OpenToRead(const std::string& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

std::string FromUtf16(std::string bytes, const std::string& path) {
  std::string text(bytes.size() * 2, '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) != -1) {
    iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);
  }
  if (in_left != 0) throw InputError(path, {"cannot be read as UTF-16", "save it as UTF-8"});
  text.resize(text.size() - out_left);
  return text;
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::string ReadTextFile(const std::string& path) {
  const Descriptor file = path == "-" ? Descriptor(dup(STDIN_FILENO)) : OpenToRead(path);
  auto bytes = ReadToEnd(file);
  if (!bytes) {
    throw InputError(path, {.cause = "cannot be read: " + SystemMessage(errno),
                            .remedy = "name a file that this user may read"});
  }
  if (bytes->starts_with("\xFF\xFE") || bytes->starts_with("\xFE\xFF")) {
    return FromUtf16(std::move(*bytes), path);
  }
  if (bytes->starts_with("\xEF\xBB\xBF")) bytes->erase(0, 3);
  return std::move(*bytes);
}

std::optional<std::string> ReadSystemFile(const std::string& path) {
  const auto bytes = ReadToEnd(OpenToRead(path));
  if (!bytes) return std::nullopt;
  return std::string(Trim(*bytes));
}

std::vector<std::string> ListFolder(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(folder, unreadable)) {
    names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

void WriteFile(const std::string& path, std::string_view content) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0640));
  if (!file) throw Error(path, {.cause = "cannot be written: " + SystemMessage(errno)});
  WriteAll(file.get(), content, path);
}

void WriteAll(int descriptor, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno != EINTR) {
      throw Error(name, {.cause = "cannot be written: " + SystemMessage(errno)});
    }
  }
}

std::string AbsolutePath(const std::string& path) { return fs::absolute(path).lexically_normal(); }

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
    throw Error(path_, {.cause = fmt::format("another {} is using this folder", service),
                        .remedy = "stop it first, or give this one its own --state-dir"});
  }
  throw Error(lock_file, {.cause = "cannot be locked: " + SystemMessage(errno),
                          .remedy = "give --state-dir a folder that this user may write to"});
}

std::string StateFolder::File(std::string_view name) const { return fs::path(path_) / name; }

TemporaryFolder::TemporaryFolder() : path_(fs::temp_directory_path() / "benchwatch-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) {
    throw Error(path_, {.cause = "cannot be created: " + SystemMessage(errno),
                        .remedy = "set TMPDIR to a folder that this user may write to"});
  }
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TemporaryFolder::File(std::string_view name) const { return fs::path(path_) / name; }

}  // namespace benchwatch
