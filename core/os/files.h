#pragma once

// Reading and writing whole files, and listing folders.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace benchwatch {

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

std::string AbsolutePath(const std::string& path);

}  // namespace benchwatch
