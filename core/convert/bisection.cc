#include "benchwatch/v1/bisection.pb.h"
#include "core/convert/mapping.h"

namespace benchwatch {

static_assert(static_cast<int>(BisectOutcome::kFailed) == v1::Bisection::OUTCOME_FAILED);

BENCHWATCH_MAPPING(BisectOrder, v1::BisectOrder) {
  FIELD(id);
  FIELD(job);
  FIELD(series);
  FIELD(good);
  FIELD(bad);
  FIELD(earlier_good);
  FIELD(later_bad);
  FIELD(before);
  FIELD(after);
}

BENCHWATCH_MAPPING(NamedCommit, v1::NamedCommit) {
  FIELD(hash);
  FIELD(subject);
  FIELD(link);
}

BENCHWATCH_MAPPING(Bisection, v1::Bisection) {
  FIELD(id);
  FIELD(host);
  FIELD(outcome);
  FIELD(good);
  FIELD(bad);
  FIELD(commits);
  FIELD(range_link);
  FIELD(good_level);
  FIELD(bad_level);
  FIELD(series);
  FIELD(steps);
  FIELD(runs);
  FIELD(same_program);
  FIELD(detail);
}

BENCHWATCH_MAPPING(FollowedBranch, v1::FollowedBranch) {
  FIELD(job);
  FIELD(repository);
  FIELD(branch);
  FIELD(head);
  FIELD(waiting);
  FIELD(unbuildable);
  FIELD(activity);
  FIELD(problem);
}

}  // namespace benchwatch
