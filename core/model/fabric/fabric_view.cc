#include "core/model/fabric/fabric_view.h"

#include <array>

#include "core/base/text.h"

namespace benchwatch {

std::string_view ToString(LinkState state) {
  constexpr std::array<std::string_view, 5> kNames{"good", "cleared", "slow", "failed", "wrong"};
  return NameOf(state, kNames);
}

}  // namespace benchwatch
