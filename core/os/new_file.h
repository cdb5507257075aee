#pragma once

#include <string>
#include <string_view>

#include "core/os/descriptor.h"
#include "core/os/files.h"

namespace benchwatch {

// A file for its owner alone that takes its name only once it is whole and on disk. Until then any
// file of that name stays as it is. Calls throw Error.
class NewFile {
 public:
  explicit NewFile(std::string path);
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile();

  void Write(std::string_view bytes) { WriteAll(output_.get(), bytes, path_); }
  void Finish();

 private:
  std::string path_;
  std::string draft_;  // Empty once it has its name.
  Descriptor output_;
};

}  // namespace benchwatch
