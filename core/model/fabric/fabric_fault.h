#pragma once

#include <string>

namespace benchwatch {

// Where tests between machines have located a fault. The numbers are stored, and sent as they are.
enum class FaultScope {
  kNic = 1,     // One NIC, or its cable or switch port. Only this one is its machine's fault.
  kPair = 2,    // Either of two NICs, or the path between them.
  kGroup = 3,   // The links that leave a group of machines.
  kShared = 4,  // Something that many machines have in common.
};

// What a finding of the kind `fabric-fault` is about. Each NIC in its scope has such a finding.
struct FabricFault {
  FaultScope scope = FaultScope::kNic;
  std::string place;  // "rack r3", or "node1 and node2". Empty for FaultScope::kNic.
  std::string what;   // "it sends 50% slower than other NICs like it, 12.1 against 24.3 GB/s"

  bool operator==(const FabricFault&) const = default;
};

}  // namespace benchwatch
