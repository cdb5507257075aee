#include "core/wire/daemon_client.h"

#include <fmt/core.h>
#include <grpcpp/channel.h>

#include "benchwatch/v1/monitor_service.grpc.pb.h"
#include "core/wire/channel.h"
#include "core/wire/convert.h"

namespace benchwatch {
namespace {

using Stub = v1::MonitorService::Stub;

constexpr std::chrono::seconds kPatience(60);

[[noreturn]] void Fail(const Address& address, const grpc::Status& status) {
  const std::string where = address.ToString();
  if (const std::string why = WhyUnreachable(address); !why.empty()) {
    throw UnreachableError(fmt::format("{} ({})", where, why));
  }
  switch (status.error_code()) {
    case grpc::StatusCode::INVALID_ARGUMENT:
      throw InputError({status.error_message()});
    case grpc::StatusCode::DEADLINE_EXCEEDED:
      throw Error(
          {fmt::format("the daemon at {} gave no answer in {} s; look at its log, and try "
                       "again",
                       where, kPatience.count())});
    default:
      throw Error(
          {fmt::format("the call to the daemon at {} failed ({}); look at its log, and try "
                       "again",
                       where, status.error_message())});
  }
}

}  // namespace

class DaemonClient::Calls {
 public:
  explicit Calls(const Address& address) : address_(address), stub_(OpenChannel(address), {}) {}

  template <typename Request, typename Response>
  Response Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                const Request& request) {
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + kPatience);
    Response response;
    const grpc::Status status = (stub_.*method)(&context, request, &response);
    if (!status.ok()) Fail(address_, status);
    return response;
  }

  Receipt Submit(decltype(&Stub::Submit) method, std::span<const Measurement> measurements,
                 bool check_only) {
    v1::SubmitRequest request;
    ListToWire(measurements, *request.mutable_measurements());
    request.set_check_only(check_only);
    return FromWire(Call(method, request).receipt());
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

Action DaemonClient::Act(const Action& action) const {
  v1::ActRequest request;
  ToWire(action, *request.mutable_action());
  return FromWire(calls_->Call(&Stub::Act, request).action());
}

}  // namespace benchwatch
