#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/config/settings.h"
#include "core/os/state_folder.h"
#include "core/tls/certificates.h"

namespace benchwatch::daemon {

// A server's certificate and key, as files and as text.
struct Tls {
  std::string certificate_file;
  std::string key_file;
  KeyPair pair;
  std::string authority;  // The certificate that clients pin. Empty if their systems trust it.
};

// The site's own certificate, from the [tls] table. Nothing if that names none. Throws InputError.
std::optional<Tls> ReadSiteTls(const Settings& table);

// A new certificate for this machine and for `names`, from the daemon's own authority, which is
// made if `folder` has none yet. Throws Error.
Tls MakeOwnTls(const StateFolder& folder, std::vector<std::string> names, TimePoint now);

}  // namespace benchwatch::daemon
