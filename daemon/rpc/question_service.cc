#include "benchwatch/v1/question_service.grpc.pb.h"
#include "core/convert/questions.h"
#include "daemon/questions/fleet_ranking.h"
#include "daemon/questions/reports.h"
#include "daemon/rpc/services.h"

namespace benchwatch::daemon {
namespace {

class QuestionService final : public v1::QuestionService::Service {
 public:
  explicit QuestionService(const ServerContext& context) : context_(context) {}

  grpc::Status Rank(grpc::ServerContext* call, const v1::RankRequest* request,
                    v1::Ranking* response) override {
    return Answer(*call, [&](const QuestionContext& asked) {
      ToMessage(RankCards(asked, FromMessage<RankQuery>(*request)), *response);
    });
  }

  grpc::Status Report(grpc::ServerContext* call, const v1::ReportRequest* request,
                      v1::ReportResponse* response) override {
    return Answer(*call, [&](const QuestionContext& asked) {
      response->set_text(WriteReport(asked, FromMessage<ReportRequest>(*request)));
    });
  }

 private:
  grpc::Status Answer(const grpc::ServerContext& call,
                      const std::function<void(const QuestionContext&)>& answer) const {
    return HandleCall(context_, call, Role::kRead, [&] {
      context_.readers.Read([&](Store& store) {
        answer(
            {store, context_.queries.settings(), context_.clock.Now(), context_.store_problem()});
      });
    });
  }

  const ServerContext& context_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeQuestionService(const ServerContext& context) {
  return std::make_unique<QuestionService>(context);
}

}  // namespace benchwatch::daemon
