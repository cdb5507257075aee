#pragma once

// Calls a daemon's QuestionService. Each call throws Error if it gets no answer.

#include <string>

#include "core/model/ranking.h"
#include "core/model/report_request.h"
#include "core/rpc/address.h"

namespace benchwatch {

Ranking GetRanking(const Address& daemon, const RankQuery& query);
std::string GetReport(const Address& daemon, const ReportRequest& request);

}  // namespace benchwatch
