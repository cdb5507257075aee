#include "benchwatch/v1/pairing.pb.h"
#include "core/convert/mapping.h"

namespace benchwatch {

static_assert(static_cast<int>(FaultScope::kShared) == v1::FabricFault::SCOPE_SHARED);

BENCHWATCH_MAPPING(Partner, v1::Partner) {
  FIELD(host);
  FIELD(device);
  FIELD(round);
  FIELD(group);
  FIELD(own_group);
  FIELD(rail);
  FIELD(listens);
}

BENCHWATCH_MAPPING(PairOffer, v1::PairOffer) {
  FIELD(job);
  FIELD(terms);
  FIELD(nics);
  FIELD(interval);
  FIELD(timeout);
  FIELD(triggered);
}

BENCHWATCH_MAPPING(PairTest, v1::PairTest) {
  FIELD(id);
  FIELD(nic);
  FIELD(partner);
  FIELD(secret);
  FIELD(address);
  FIELD(port);
  FIELD(is_retest);
}

BENCHWATCH_MAPPING(PairOrder, v1::PairOrder) {
  FIELD(id);
  FIELD(job);
  FIELD(remaining);
  FIELD(obeys_sharing);
  FIELD(test);
}

BENCHWATCH_MAPPING(PairReport, v1::PairReport) {
  FIELD(offers);
  FIELD(address);
  FIELD(address_is_guess);
  FIELD(is_held);
  FIELD(order);
  FIELD(reserved);
  FIELD(refusal);
  FIELD(test);
  FIELD(port);
  FIELD(done);
}

BENCHWATCH_MAPPING(FabricFault, v1::FabricFault) {
  FIELD(scope);
  FIELD(place);
  FIELD(what);
}

}  // namespace benchwatch
