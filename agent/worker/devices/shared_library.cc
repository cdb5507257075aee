#include "agent/worker/devices/shared_library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "core/base/error.h"

namespace benchwatch {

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

}  // namespace benchwatch
