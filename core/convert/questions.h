#pragma once

#include "core/convert/convert.h"
#include "core/model/ranking.h"
#include "core/model/report_request.h"

namespace benchwatch {

BENCHWATCH_DECLARE_MAPPING(Ranking, Ranking);
BENCHWATCH_DECLARE_MAPPING(RankQuery, RankRequest);
BENCHWATCH_DECLARE_MAPPING(ReportRequest, ReportRequest);

}  // namespace benchwatch
