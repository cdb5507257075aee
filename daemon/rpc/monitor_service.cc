#include <fmt/core.h>

#include <mutex>

#include "benchwatch/v1/monitor_service.grpc.pb.h"
#include "core/base/text.h"
#include "core/convert/convert.h"
#include "daemon/ingest/housekeeping/housekeeping.h"
#include "daemon/rpc/services.h"
#include "daemon/store/selection.h"
#include "daemon/store/sqlite/backup.h"

namespace benchwatch::daemon {
namespace {

class MonitorService final : public v1::MonitorService::Service {
 public:
  explicit MonitorService(const ServerContext& context) : context_(context) {}

  grpc::Status Submit(grpc::ServerContext* call, const v1::SubmitRequest* request,
                      v1::SubmitResponse* response) override {
    return StoreBatch(*call, *request, Origin::kSubmitted, *response);
  }

  grpc::Status Import(grpc::ServerContext* call, const v1::SubmitRequest* request,
                      v1::SubmitResponse* response) override {
    return StoreBatch(*call, *request, Origin::kImported, *response);
  }

  grpc::Status LookUpSeries(grpc::ServerContext* call, const v1::LookUpSeriesRequest* request,
                            v1::LookUpSeriesResponse* response) override {
    return HandleCall(context_, *call, Role::kSubmit, [&] {
      context_.readers.Read([&](Store& store) { AnswerLookups(store, *request, *response); });
    });
  }

  grpc::Status SelectHosts(grpc::ServerContext* call, const v1::Selector* request,
                           v1::SelectHostsResponse* response) override {
    return HandleCall(context_, *call, Role::kRead, [&] {
      context_.readers.Read([&](Store& store) {
        Selection selection =
            store.Open<SelectionQueries>().Select(FromMessage<Selector>(*request));
        for (const std::string& host : selection.Hosts()) response->add_hosts(host);
      });
    });
  }

  grpc::Status GetStatus(grpc::ServerContext* call, const v1::GetStatusRequest* request,
                         v1::GetStatusResponse* response) override {
    return HandleCall(context_, *call, Role::kRead, [&] {
      ToMessage(context_.queries.GetStatus(FromMessage<SeriesFilter>(request->filter()),
                                           request->series_limit()),
                *response);
      response->set_store_problem(context_.store_problem());
    });
  }

  grpc::Status GetHistory(grpc::ServerContext* call, const v1::GetHistoryRequest* request,
                          v1::GetHistoryResponse* response) override {
    return HandleCall(context_, *call, Role::kRead, [&] {
      ToMessage(context_.queries.GetHistory(FromMessage<HistoryQuery>(*request)),
                *response->mutable_histories());
    });
  }

  grpc::Status ListIncidents(grpc::ServerContext* call, const v1::ListIncidentsRequest* request,
                             v1::ListIncidentsResponse* response) override {
    return HandleCall(context_, *call, Role::kRead, [&] {
      ToMessages(context_.queries.ListIncidents(FromMessage<IncidentQuery>(*request)),
                 *response->mutable_incidents());
    });
  }

  grpc::Status Export(grpc::ServerContext* call, const v1::ExportRequest* request,
                      v1::ExportResponse* response) override {
    return HandleCall(context_, *call, Role::kRead, [&] {
      const ExportPage page =
          context_.queries.Export(FromMessage<ExportQuery>(*request), request->page_token());
      ToMessages(page.measurements, *response->mutable_measurements());
      response->set_next_page_token(page.next);
    });
  }

  grpc::Status Act(grpc::ServerContext* call, const v1::ActRequest* request,
                   v1::ActResponse* response) override {
    return HandleCall(context_, *call, Role::kAdmin, [&] {
      Action action = FromMessage<Action>(request->action());
      action.who += NameOfToken(*call, Role::kAdmin);
      const Action done = context_.Act(action);
      if (EditsSeries(done.kind) && !done.preview) context_.log.Info(Printable(Sentence(done)));
      ToMessage(done, *response->mutable_action());
    });
  }

  grpc::Status ListActions(grpc::ServerContext* call, const v1::ListActionsRequest* request,
                           v1::ListActionsResponse* response) override {
    return HandleCall(context_, *call, Role::kRead, [&] {
      ToMessages(context_.queries.ListActions(request->limit()), *response->mutable_actions());
    });
  }

  grpc::Status ListImports(grpc::ServerContext* call, const v1::ListImportsRequest* request,
                           v1::ListImportsResponse* response) override {
    return HandleCall(context_, *call, Role::kRead, [&] {
      ToMessages(context_.queries.ListImports(request->limit()), *response->mutable_imports());
    });
  }

  grpc::Status TestChannels(grpc::ServerContext* call, const v1::TestChannelsRequest* request,
                            v1::TestChannelsResponse* response) override {
    return HandleCall(context_, *call, Role::kAdmin, [&] {
      ToMessages(context_.test_channels(request->name()), *response->mutable_channels());
    });
  }

  grpc::Status Backup(grpc::ServerContext* call, const v1::BackupRequest* /*request*/,
                      grpc::ServerWriter<v1::BackupResponse>* pieces) override {
    return HandleCall(context_, *call, Role::kAdmin, [&] {
      const std::unique_lock lock(context_.backup_mutex, std::try_to_lock);
      if (!lock) throw InputError({"another backup is under way", "wait for it to end"});
      ReadBackup(
          context_.readers, context_.backup_file, [call] { return !call->IsCancelled(); },
          [pieces](std::string_view data) {
            v1::BackupResponse piece;
            piece.set_data(data.data(), data.size());
            pieces->Write(piece);
          });
    });
  }

 private:
  // A caller can give any name, so its token's name is stored after that.
  [[nodiscard]] std::string NameOfToken(const grpc::ServerContext& call, Role role) const {
    const auto token = Authorize(context_, call, role).token;
    return token ? fmt::format(" (token {})", token->name) : "";
  }

  grpc::Status StoreBatch(const grpc::ServerContext& call, const v1::SubmitRequest& request,
                          Origin origin, v1::SubmitResponse& response) const {
    return HandleCall(context_, call, Role::kSubmit, [&] {
      Batch batch{FromMessages<Measurement>(request.measurements()), origin,
                  request.check_only() ? Batch::Mode::kCheckOnly : Batch::Mode::kAllOrNothing};
      if (origin == Origin::kImported) {
        batch.import_label = FromMessage<ImportLabel>(request.label());
        batch.import_label.who += NameOfToken(call, Role::kSubmit);
      }
      Receipt receipt;
      context_.Commit([&](Store& store, Effects& effects) {
        receipt = context_.processor.Ingest(store, batch, effects);
      });
      ToMessage(receipt, *response.mutable_receipt());
    });
  }

  void AnswerLookups(Store& store, const v1::LookUpSeriesRequest& request,
                     v1::LookUpSeriesResponse& response) const {
    const ProcessorSettings settings = context_.queries.settings();
    response.set_most_series_on_host(settings.most_series_per_host);
    std::map<std::string, std::int64_t> series_on_host;
    for (const v1::Series& asked : request.series()) {
      SeriesKey key = FromMessage<Series>(asked).key;
      if (key.branch == settings.main_branch) key.branch.clear();
      const auto [count, is_new] = series_on_host.try_emplace(key.host);
      if (is_new) count->second = store.series().CountInService(key.host);
      auto& answer = *response.add_answers();
      answer.set_series_on_host(count->second);
      if (const auto stored = store.series().Find(key)) {
        ToMessage(stored->series, *answer.mutable_series());
        // The next run of such a series may still turn its direction round.
        answer.set_has_samples(stored->has_samples && !stored->direction_in_doubt);
      }
    }
  }

  const ServerContext& context_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeMonitorService(const ServerContext& context) {
  return std::make_unique<MonitorService>(context);
}

}  // namespace benchwatch::daemon
