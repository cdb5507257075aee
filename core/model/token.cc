#include "core/model/token.h"

#include <array>

#include "core/base/text.h"

namespace benchwatch {

std::string_view ToString(Role role) {
  return NameOf(role, std::array<std::string_view, 5>{"agent", "submit", "read", "admin", "join"});
}

}  // namespace benchwatch
