#include "core/wire/daemon_client.h"

#include <grpcpp/channel.h>

#include "benchwatch/v1/monitor_service.grpc.pb.h"
#include "core/wire/calls.h"
#include "core/wire/channel.h"
#include "core/wire/convert.h"

namespace benchwatch {
namespace {

using Stub = v1::MonitorService::Stub;

}  // namespace

class DaemonClient::Calls {
 public:
  explicit Calls(const Address& address) : address_(address), stub_(OpenChannel(address), {}) {}

  template <typename Method, typename Request>
  auto Call(Method method, const Request& request) {
    return benchwatch::Call(address_, stub_, method, request);
  }

  Receipt Submit(decltype(&Stub::Submit) method, std::span<const Measurement> measurements,
                 bool check_only) {
    v1::SubmitRequest request;
    ListToWire(measurements, *request.mutable_measurements());
    request.set_check_only(check_only);
    return FromWire(Call(method, request).receipt());
  }

  void Backup(const std::function<void(std::string_view)>& write) {
    grpc::ClientContext context;  // With no deadline, since a large copy takes its time.
    Authorize(address_, context);
    const auto pieces = stub_.Backup(&context, {});
    for (v1::BackupResponse piece; pieces->Read(&piece);) write(piece.data());
    if (const grpc::Status status = pieces->Finish(); !status.ok()) FailCall(address_, status);
  }

 private:
  const Address& address_;
  Stub stub_;
};

DaemonClient::DaemonClient(Address address)
    : address_(std::move(address)), calls_(std::make_unique<Calls>(address_)) {}

DaemonClient::~DaemonClient() = default;

Receipt DaemonClient::Submit(std::span<const Measurement> measurements) const {
  return calls_->Submit(&Stub::Submit, measurements, /*check_only=*/false);
}

Receipt DaemonClient::Import(std::span<const Measurement> measurements) const {
  return calls_->Submit(&Stub::Import, measurements, /*check_only=*/false);
}

Receipt DaemonClient::Check(std::span<const Measurement> measurements) const {
  return calls_->Submit(&Stub::Submit, measurements, /*check_only=*/true);
}

Status DaemonClient::GetStatus(const SeriesFilter& filter, int most_series) const {
  v1::GetStatusRequest request;
  ToWire(filter, *request.mutable_filter());
  request.set_series_limit(most_series);
  return FromWire(calls_->Call(&Stub::GetStatus, request));
}

Histories DaemonClient::GetHistory(const HistoryQuery& query) const {
  v1::GetHistoryRequest request;
  ToWire(query, request);
  return FromWire(calls_->Call(&Stub::GetHistory, request).histories());
}

std::vector<Incident> DaemonClient::ListIncidents(const IncidentQuery& query) const {
  v1::ListIncidentsRequest request;
  ToWire(query, request);
  return ListFromWire(calls_->Call(&Stub::ListIncidents, request).incidents());
}

ExportPage DaemonClient::Export(const ExportQuery& query, const std::string& page) const {
  v1::ExportRequest request;
  ToWire(query, request);
  request.set_page_token(page);
  const v1::ExportResponse response = calls_->Call(&Stub::Export, request);
  return {ListFromWire(response.measurements()), response.next_page_token()};
}

std::vector<Action> DaemonClient::ListActions(int most) const {
  v1::ListActionsRequest request;
  request.set_limit(most);
  return ListFromWire(calls_->Call(&Stub::ListActions, request).actions());
}

std::vector<ChannelState> DaemonClient::TestChannels(const std::string& name) const {
  v1::TestChannelsRequest request;
  request.set_name(name);
  return ListFromWire(calls_->Call(&Stub::TestChannels, request).channels());
}

void DaemonClient::Backup(const std::function<void(std::string_view)>& write) const {
  calls_->Backup(write);
}

Action DaemonClient::Act(const Action& action) const {
  v1::ActRequest request;
  ToWire(action, *request.mutable_action());
  return FromWire(calls_->Call(&Stub::Act, request).action());
}

}  // namespace benchwatch
