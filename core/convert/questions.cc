#include "core/convert/questions.h"

#include "benchwatch/v1/question_service.pb.h"
#include "core/convert/mapping.h"

namespace benchwatch {

BENCHWATCH_MAPPING(RankQuery, v1::RankRequest) {
  FIELD(filter);
  FIELD(since);
  FIELD_AS(most, limit);
}

BENCHWATCH_MAPPING(RankedCard, v1::RankedCard) {
  FIELD(series);
  FIELD(device);
  FIELD(model);
  FIELD(conditions);
  FIELD(level);
  FIELD(peer_median);
  FIELD(peers);
  FIELD(percent_worse);
  FIELD(noise_percent);
  FIELD(within_noise);
  FIELD(last_run);
  FIELD(stale);
  FIELD(outcome);
  FIELD(regressed);
  FIELD(accepted);
  FIELD(incident);
  FIELD(provisional);
}

BENCHWATCH_MAPPING(RankCounts, v1::RankCounts) {
  FIELD(ranked);
  FIELD(too_few_peers);
  FIELD(without_level);
  FIELD(not_since);
  FIELD(stale);
  FIELD(broken);
  FIELD(provisional);
}

BENCHWATCH_MAPPING(Ranking, v1::Ranking) {
  FIELD(time);
  FIELD(stale_after);
  FIELD(counts);
  FIELD(cards);
}

BENCHWATCH_MAPPING(ReportRequest, v1::ReportRequest) {
  FIELD(selector);
  FIELD_AS(period.since, since);
  FIELD_AS(period.until, until);
  FIELD(device);
  FIELD(format);
}

}  // namespace benchwatch
