#pragma once

#include <string>
#include <string_view>

#include "core/os/descriptor.h"

namespace benchwatch {

// Creates a folder and its parents; other users get no access to the folder. Throws Error.
void MakePrivateFolder(const std::string& folder);

// A service's state folder. It is created if need be, and locked against a second `service` until
// this object or the process ends. Throws Error if it is locked already, or unfit for a database.
class StateFolder {
 public:
  StateFolder(const std::string& path, std::string_view service);

  [[nodiscard]] std::string File(std::string_view name) const;

  // If this process is root's, gives the file `name` and the lock file to the folder's owner.
  void HandOver(std::string_view name) const;

 private:
  std::string path_;
  Descriptor lock_;
};

}  // namespace benchwatch
