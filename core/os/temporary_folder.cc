#include "core/os/temporary_folder.h"

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "core/base/error.h"

namespace benchwatch {

namespace fs = std::filesystem;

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
