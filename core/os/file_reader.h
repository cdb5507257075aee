#pragma once

#include <memory>
#include <string>

#include "core/base/error.h"
#include "core/os/descriptor.h"
#include "core/os/files.h"

namespace benchwatch {

// The error for a file that cannot be read, for the reason in errno.
InputError Unreadable(const std::string& path);

// Whether `bytes` begin with one of the byte order marks of UTF-16.
bool IsUtf16(std::string_view bytes);

// Reads a user's file, or standard input for "-", one block at a time. Every call throws
// InputError if the file cannot be read or is larger than kLargestFile.
class FileReader {
 public:
  explicit FileReader(std::string path);

  // Adds the next block to `bytes`. Returns false at the end of the file.
  bool ReadBytes(std::string& bytes);

  // The same without the byte order mark, and converted from UTF-16 if that mark says so. Use only
  // one of the two calls on a file.
  bool ReadText(std::string& text);

 private:
  void ReadByteOrderMark();
  void ConvertUtf16(std::string& text);

  std::string path_;
  Descriptor file_;
  std::size_t bytes_read_ = 0;
  bool at_end_ = false;
  std::string unconverted_;
  std::shared_ptr<void> converter_;  // An iconv_t, if the file is in UTF-16.
};

}  // namespace benchwatch
