#include "benchwatch/v1/suite.pb.h"
#include "core/convert/mapping.h"

namespace benchwatch {

BENCHWATCH_MAPPING(FleetJob, v1::FleetSuite::Job) {
  FIELD(selector);
  FIELD(settings);
}

BENCHWATCH_MAPPING(FleetSuite, v1::FleetSuite) {
  FIELD(schedule);
  FIELD(jobs);
}

BENCHWATCH_MAPPING(SuiteState, v1::SuiteState) {
  FIELD(follows);
  FIELD(has_own_jobs);
  FIELD(digest);
  FIELD(left_out);
}

BENCHWATCH_MAPPING(Deviation, v1::Deviation) {
  FIELD(topic);
  FIELD(what);
  FIELD(hosts);
}

}  // namespace benchwatch
