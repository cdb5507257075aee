#pragma once

#include <string>

#include "core/model/series.h"
#include "jobs/common/run/nccl_api.h"

namespace benchwatch::jobs {

// NCCL or RCCL, loaded at run time. Loading it creates no context on a GPU.
class Nccl : public NcclApi {
 public:
  // Loads the library for the GPUs of `backend`, or the file that BENCHWATCH_NCCL_LIBRARY names.
  // Throws InputError if it is missing, or too old.
  explicit Nccl(const std::string& backend);

  [[nodiscard]] const std::string& name() const { return name_; }  // "NCCL" or "RCCL".
  [[nodiscard]] const std::string& version() const { return version_; }
  [[nodiscard]] std::string Description() const { return name_ + " " + version_; }

  // Throws Error, with the library's explanation, unless `status` means success. `doing` completes
  // the words "NCCL failed".
  void Require(int status, const char* doing) const;

 private:
  std::string name_;
  std::string version_;
  NcclLastError* last_error_ = nullptr;
};

// The Description of the library for `backend`. Empty if it cannot be used.
std::string InstalledNccl(const std::string& backend);

// The NCCL_* and RCCL_* settings of this process: its variables, and what the library's config
// files add. Those that look secret are left out.
TextMap NcclSettings();

}  // namespace benchwatch::jobs
