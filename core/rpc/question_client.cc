#include "core/rpc/question_client.h"

#include <grpcpp/channel.h>

#include "benchwatch/v1/question_service.grpc.pb.h"
#include "core/convert/questions.h"
#include "core/rpc/calls.h"
#include "core/rpc/channel.h"

namespace benchwatch {

using QuestionStub = v1::QuestionService::Stub;

Ranking GetRanking(const Address& daemon, const RankQuery& query) {
  v1::RankRequest request;
  ToMessage(query, request);
  QuestionStub stub(OpenChannel(daemon));
  return FromMessage<Ranking>(CallIfKnown(daemon, stub, &QuestionStub::Rank, request, "`rank`"));
}

std::string GetReport(const Address& daemon, const ReportRequest& request) {
  v1::ReportRequest message;
  ToMessage(request, message);
  QuestionStub stub(OpenChannel(daemon));
  return CallIfKnown(daemon, stub, &QuestionStub::Report, message, "`report`").text();
}

}  // namespace benchwatch
