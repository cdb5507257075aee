#include "core/rpc/question_client.h"

#include <grpcpp/channel.h>

#include "benchwatch/v1/question_service.grpc.pb.h"
#include "core/convert/questions.h"
#include "core/rpc/calls.h"

namespace benchwatch {

using QuestionStub = v1::QuestionService::Stub;

Ranking GetRanking(const Address& daemon, const RankQuery& query) {
  v1::RankRequest request;
  ToMessage(query, request);
  return FromMessage<Ranking>(
      Caller(daemon).Call(&QuestionStub::Rank, request, {.unknown_to_old = "`rank`"}));
}

std::string GetReport(const Address& daemon, const ReportRequest& request) {
  v1::ReportRequest message;
  ToMessage(request, message);
  return Caller(daemon).Call(&QuestionStub::Report, message, {.unknown_to_old = "`report`"}).text();
}

}  // namespace benchwatch
