#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/config/settings.h"

namespace benchwatch {

// The trimmed content of the file that the setting `key` names. "credential:NAME" names a
// credential that systemd has passed. Throws InputError, which never quotes the content.
std::optional<std::string> ReadSecretFile(const Settings& settings, std::string_view key);

// The path that ReadSecretFile would read.
std::optional<std::string> SecretPath(const Settings& settings, std::string_view key);

// Creates or replaces a file that only its owner may read. Once this returns it survives a power
// cut, and until then the old content does. Throws Error.
void WriteSecretFile(const std::string& path, std::string_view content);

// Returns a new secret of 256 random bits.
std::string NewToken();

}  // namespace benchwatch
