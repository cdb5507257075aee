#include "core/os/environment.h"

#include <sys/utsname.h>

#include <cstdlib>
#include <filesystem>

namespace benchwatch {
namespace {

std::filesystem::path ProgramFolder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

}  // namespace

std::string_view Version() { return BENCHWATCH_VERSION; }

std::string HostName() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

std::optional<std::string> EnvironmentVariable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::string SiblingProgram(std::string_view name) { return ProgramFolder() / name; }

std::string BackendFolder() { return ProgramFolder().parent_path() / "lib/benchwatch"; }

}  // namespace benchwatch
