#include "jobs/common/run/shared_library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "core/base/error.h"
#include "core/os/environment.h"

namespace benchwatch::jobs {

SharedLibrary::SharedLibrary(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    name_ = name;
    handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) return;
    if (failure_.empty()) failure_ = dlerror();
  }
}

void* SharedLibrary::Address(const char* name) const {
  return handle_ == nullptr ? nullptr : dlsym(handle_, name);
}

void SharedLibrary::ThrowMissing(const char* name) const {
  if (!loaded()) throw Error({failure_});
  throw Error(name_, {.cause = fmt::format("has no function {}", name),
                      .remedy = "install a version that fits this release of benchwatch"});
}

std::vector<std::string> LibraryNames(const std::string& stem, const std::vector<int>& versions,
                                      const std::string& folder) {
  std::vector<std::string> names;
  for (const std::string& prefix : {std::string(), folder + "/"}) {
    for (const int version : versions)
      names.push_back(fmt::format("{}{}.{}", prefix, stem, version));
  }
  return names;
}

std::string RocmLibraryFolder() {
  return EnvironmentVariable("ROCM_PATH").value_or("/opt/rocm") + "/lib";
}

}  // namespace benchwatch::jobs
