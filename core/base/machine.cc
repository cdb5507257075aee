#include "core/base/machine.h"

#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>

namespace benchwatch {
namespace {

std::filesystem::path ProgramFolder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

}  // namespace

std::string_view Version() { return BENCHWATCH_VERSION; }

std::string UserName() {
  if (const auto name = EnvironmentVariable("SUDO_USER")) return *name;
  std::array<char, 4096> buffer{};
  passwd entry{};
  passwd* found = nullptr;
  getpwuid_r(getuid(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->pw_name : "user " + std::to_string(getuid());
}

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
