#include "core/config/secrets.h"

#include <fmt/core.h>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/os/environment.h"
#include "core/os/files.h"
#include "core/os/new_file.h"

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
  NewFile file(path);
  file.Write(content);
  file.Finish();
}

std::string NewToken() { return "bw_" + RandomId() + RandomId(); }

}  // namespace benchwatch
