#pragma once

// X.509 certificates and their keys, all as PEM text.

#include <optional>
#include <string>
#include <vector>

#include "core/base/time.h"
#include "core/os/descriptor.h"
#include "core/os/files.h"

namespace benchwatch {

// A daemon's own authority signs for nobody else, so its certificate is checked against this name,
// whatever name or address it was reached by.
inline constexpr const char* kDaemonName = "benchwatchd.invalid";

struct Certificate {
  bool is_own_authority = false;
  TimePoint expires;
};

// Returns the first certificate in `pem`, if there is one.
std::optional<Certificate> ReadCertificate(const std::string& pem);

struct KeyPair {
  std::string certificate;
  std::string key;
};

bool IsKeyOf(const KeyPair& pair);

// These are valid for decades, and from a year before `now` for clocks that are wrong.
KeyPair MakeAuthority(TimePoint now);
KeyPair MakeServerCertificate(const KeyPair& authority, const std::vector<std::string>& names,
                              TimePoint now);

// Starts TLS as a client would, and returns the server's certificate. Throws Error with what is
// wrong and how to mend it.
Certificate Handshake(const Descriptor& connection, const std::string& host,
                      const std::string& authority);

}  // namespace benchwatch
