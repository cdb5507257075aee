#include "daemon/store/postgres_module.h"

#include <dlfcn.h>

namespace benchwatch::daemon {

const PostgresModule& LoadPostgresModule(const std::string& folder) {
  void* handle = dlopen((folder + "/libbenchwatch-postgres.so").c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = handle == nullptr ? nullptr : dlsym(handle, "BenchwatchPostgresModule");
  if (entry == nullptr) {
    throw Error({std::string("the module for PostgreSQL cannot be loaded: ") + dlerror(),
                 "install libpq5; if the module is missing, build benchwatch with libpq-dev"});
  }
  return *reinterpret_cast<decltype(&BenchwatchPostgresModule)>(entry)();
}

}  // namespace benchwatch::daemon
