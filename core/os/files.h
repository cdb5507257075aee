#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace benchwatch {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

inline constexpr std::size_t kLargestFile = 1U << 30U;

// A user's file, or standard input for "-". Throws InputError if it cannot be read or is too large.
std::string ReadBytes(const std::string& path);

// The same without its byte order mark, and converted from UTF-16 if that mark says so.
std::string ReadTextFile(const std::string& path);

// Enough of a file for LooksBinary. Throws InputError if it cannot be read.
std::string ReadStartOfFile(const std::string& path);
bool LooksBinary(std::string_view bytes);

bool IsFolder(const std::string& path);

// Text that changes whenever the file is written. Nothing unless `path` is an ordinary file.
std::optional<std::string> StampOf(const std::string& path);

// The paths of the files in and under `folder`, by name, with "run-9" before "run-10". What is
// linked twice comes once, and .git is left out. A folder that cannot be read is listed as a file,
// so that reading it says why.
std::vector<std::string> ListTree(const std::string& folder);

// The trimmed content of a file in /proc or /sys. Nothing if it cannot be read.
std::optional<std::string> ReadSystemFile(const std::string& path);

// The names in `folder`, sorted. Empty if it cannot be read.
std::vector<std::string> ListFolder(const std::string& folder);

// Creates or replaces a file. Throws Error if it cannot.
void WriteFile(const std::string& path, std::string_view content);

// Throws Error if not all of `bytes` could be written. `name` is blamed for it.
void WriteAll(int descriptor, std::string_view bytes, std::string_view name);

std::string AbsolutePath(const std::string& path);

// Creates a folder and its parents; other users get no access to the folder. Throws Error.
void MakePrivateFolder(const std::string& folder);

// A service's state folder, created if need be and held against a second `service` until this
// object or the process ends. Throws Error if it is taken, or unfit for a database.
class StateFolder {
 public:
  StateFolder(const std::string& path, std::string_view service);

  [[nodiscard]] std::string File(std::string_view name) const;

  // For root: gives this file, and the lock, to the folder's owner, who is to use them next.
  void HandOver(std::string_view name) const;

 private:
  std::string path_;
  Descriptor lock_;
};

// A new folder that is removed, with its contents, when this object ends.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string File(std::string_view name) const;

 private:
  std::string path_;
};

}  // namespace benchwatch
