#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/time.h"

namespace benchwatch {

// What a token's holder may do. The numbers are stored, and sent as they are.
enum class Role {
  kAgent = 1,   // Report and store results, as the host that is the token's name.
  kSubmit = 2,  // Store results, and read.
  kRead = 3,
  kAdmin = 4,  // Everything but an agent's calls.
  kJoin = 5,   // Enrol agents under names that are free.
};

std::string_view ToString(Role role);

// What is kept of a token, apart from its hash.
struct Token {
  std::int64_t id = 0;
  std::string name;
  Role role = Role::kRead;
  TimePoint created;
  std::optional<TimePoint> expires;
  std::optional<TimePoint> revoked;
  std::optional<TimePoint> rotation_asked;  // When its agent was asked to replace it.
  std::int64_t replaces = 0;                // The id of the token that ends once this one is used.

  [[nodiscard]] bool IsValidAt(TimePoint now) const {
    return !revoked && (!expires || now < *expires);
  }
  bool operator==(const Token&) const = default;
};

// A new token, and all that its holder needs to use it.
struct Grant {
  Token token;
  std::string secret;
  std::string server;     // Where the daemon believes that it can be reached. May be empty.
  std::string authority;  // PEM. Empty without TLS, or if the system's authorities know it.
};

// The answer to a request that agents replace their tokens.
struct TokenRotation {
  std::vector<Token> tokens;
  std::vector<std::string> unable_hosts;  // Their agents have not said that they can.
};

}  // namespace benchwatch
