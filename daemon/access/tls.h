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

// In the state folder. It holds the key and then the certificate, so that a crash cannot leave only
// one. The functions below call that text the authority's PEM.
inline constexpr const char* kAuthorityFile = "authority.key";

std::string NewAuthorityPem(TimePoint now);
// Throws Error if `file` is damaged.
std::string ReadAuthorityPem(const std::string& file);

// A new certificate for this machine and for `names`. It is from `shared_authority`, a PEM, if that
// is not empty. Otherwise it is from the one in `folder`, which is made if need be. Throws Error.
Tls MakeOwnTls(const StateFolder& folder, std::vector<std::string> names, TimePoint now,
               const std::string& shared_authority = "");

}  // namespace benchwatch::daemon
