#pragma once

#include <string>

#include "core/base/time.h"

namespace benchwatch {

// The other end of a test for which the daemon has paired two machines. A run that has a partner is
// judged together with the partner's, and never by its own series alone.
struct Partner {
  std::string host;
  std::string device;     // The partner's NIC.
  TimePoint round;        // When the daemon began the round. It is the same at both ends.
  std::string group;      // The partner's group, such as "rack r3". Empty if it has none.
  std::string own_group;  // This end's group.
  int rail = 0;           // The position of this end's NIC among those of its machine.
  bool listens = false;   // The partner listened, and this end connected.

  bool operator==(const Partner&) const = default;
};

}  // namespace benchwatch
