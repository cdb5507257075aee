#include "core/base/secrets.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "core/base/files.h"
#include "core/base/machine.h"
#include "core/base/random.h"
#include "core/base/text.h"

namespace benchwatch {

std::optional<std::string> SecretPath(const Settings& settings, std::string_view key) {
  constexpr std::string_view kCredential = "credential:";
  auto path = settings.Text(key);
  if (!path || !path->starts_with(kCredential)) return path;
  const std::string name = path->substr(kCredential.size());
  if (const auto folder = EnvironmentVariable("CREDENTIALS_DIRECTORY")) return *folder + "/" + name;
  throw settings.Mistake(key, {"systemd has passed no credentials to this process",
                               fmt::format("add LoadCredential={}:PATH to the unit, and set "
                                           "CREDENTIALS_DIRECTORY to check this file by hand",
                                           name)});
}

std::optional<std::string> ReadSecretFile(const Settings& settings, std::string_view key) {
  const auto path = SecretPath(settings, key);
  if (!path) return std::nullopt;
  try {
    std::string secret(Trim(ReadTextFile(*path)));
    if (!secret.empty()) return secret;
    throw InputError({"is empty", "write the secret into it"});
  } catch (const InputError& error) {
    throw settings.Mistake(key, {*path + " " + error.problem().cause, error.problem().remedy});
  }
}

void WriteSecretFile(const std::string& path, std::string_view content) {
  const std::string draft = path + ".new";
  unlink(draft.c_str());
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (file) WriteAll(file.get(), content, path);
  if (!file || fsync(file.get()) != 0 || std::rename(draft.c_str(), path.c_str()) != 0) {
    throw Error(path, {"cannot be written: " + SystemMessage(errno)});
  }
  const std::string whole = AbsolutePath(path);
  fsync(
      Descriptor(open(whole.substr(0, whole.rfind('/') + 1).c_str(), O_RDONLY | O_CLOEXEC)).get());
}

std::string NewToken() { return "bw_" + RandomId() + RandomId(); }

}  // namespace benchwatch
