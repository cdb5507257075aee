#include "jobs/kinds.h"

#include "core/model/result_rules.h"
#include "core/model/wording/series_names.h"
#include "tests/support/helpers.h"

namespace benchwatch::jobs::kinds_test {
namespace {

TEST(JobKinds, EachHasResultRulesUnderItsOwnName) {
  for (const JobKind& kind : BuiltInKinds())
    EXPECT_NE(FindResultRules(kind.name), nullptr) << kind.name;
}

TEST(JobKinds, OnlyTheirOwnSeriesGetShortLabels) {
  const TextMap params{{"method", "1"}, {"machine", "a.fst"}, {"variant", "ofst"}};
  EXPECT_EQ(Label({"shortest-distance", params}), "shortest-distance a.fst ofst");
  EXPECT_EQ(Label({"solver", params}), "solver machine=a.fst method=1 variant=ofst");
  EXPECT_EQ(Label({"command", params}), "command machine=a.fst method=1 variant=ofst");
  EXPECT_EQ(Label({"gemm", {{"type", "f32"}}}), "gemm type=f32");
}

}  // namespace
}  // namespace benchwatch::jobs::kinds_test
