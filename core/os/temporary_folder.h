#pragma once

#include <string>
#include <string_view>

namespace benchwatch {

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
