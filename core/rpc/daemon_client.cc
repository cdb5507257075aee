#include "core/rpc/daemon_client.h"

#include <grpcpp/channel.h>

#include <atomic>

#include "benchwatch/v1/monitor_service.grpc.pb.h"
#include "core/convert/convert.h"
#include "core/rpc/calls.h"

namespace benchwatch {

using Stub = v1::MonitorService::Stub;

class DaemonClient::Calls {
 public:
  template <typename Method, typename Request>
  auto Call(Method method, const Request& request, const CallOptions& options = {}) {
    return caller.Call(method, request, options);
  }

  Receipt Submit(decltype(&Stub::Submit) method, std::span<const Measurement> measurements,
                 bool check_only, const ImportLabel& label = {}) {
    v1::SubmitRequest request;
    ToMessages(measurements, *request.mutable_measurements());
    request.set_check_only(check_only);
    if (!label.token.empty()) ToMessage(label, *request.mutable_label());
    return FromMessage<Receipt>(Call(method, request).receipt());
  }

  std::vector<std::string> SelectHosts(const Selector& selector) {
    v1::Selector request;
    ToMessage(selector, request);
    const v1::SelectHostsResponse response =
        Call(&Stub::SelectHosts, request,
             {.unknown_to_old = "labels, models and lists of hosts, so nothing was done"});
    knows_selectors = true;
    return {response.hosts().begin(), response.hosts().end()};
  }

  // An older daemon would ignore a selector, and so act on all hosts.
  void RequireSelectors(bool needed) {
    if (needed && !knows_selectors) SelectHosts({.hosts = "-"});
  }

  Caller caller;
  std::atomic<bool> knows_selectors{false};
};

DaemonClient::DaemonClient(Address address)
    : address_(std::move(address)), calls_(new Calls{Caller(address_)}) {}

DaemonClient::~DaemonClient() = default;

Receipt DaemonClient::Submit(std::span<const Measurement> measurements) const {
  return calls_->Submit(&Stub::Submit, measurements, /*check_only=*/false);
}

Receipt DaemonClient::Import(std::span<const Measurement> measurements,
                             const ImportLabel& label) const {
  return calls_->Submit(&Stub::Import, measurements, /*check_only=*/false, label);
}

Receipt DaemonClient::Check(std::span<const Measurement> measurements) const {
  return calls_->Submit(&Stub::Submit, measurements, /*check_only=*/true);
}

std::vector<SeriesLookup> DaemonClient::LookUpSeries(std::span<const SeriesKey> keys) const {
  v1::LookUpSeriesRequest request;
  for (const SeriesKey& key : keys) ToMessage(Series{.key = key}, *request.add_series());
  const v1::LookUpSeriesResponse response =
      calls_->Call(&Stub::LookUpSeries, request, {.is_optional = true});
  std::vector<SeriesLookup> lookups;
  for (const auto& answer : response.answers()) {
    lookups.push_back(
        {answer.has_series() ? std::optional(FromMessage<Series>(answer.series())) : std::nullopt,
         answer.has_samples(), answer.series_on_host(), response.most_series_on_host()});
  }
  return lookups;
}

std::vector<std::string> DaemonClient::SelectHosts(const Selector& selector) const {
  return calls_->SelectHosts(selector);
}

Status DaemonClient::GetSummary() const {
  // No host has a name as long as this.
  return GetStatus({.host = std::string(kLongestName + 1, '-')}, 1);
}

Status DaemonClient::GetStatus(const SeriesFilter& filter, int most_series) const {
  calls_->RequireSelectors(!filter.selector.empty());
  v1::GetStatusRequest request;
  ToMessage(filter, *request.mutable_filter());
  request.set_series_limit(most_series);
  return FromMessage<Status>(calls_->Call(&Stub::GetStatus, request));
}

Histories DaemonClient::GetHistory(const HistoryQuery& query) const {
  calls_->RequireSelectors(!query.filter.selector.empty());
  v1::GetHistoryRequest request;
  ToMessage(query, request);
  return FromMessage<Histories>(calls_->Call(&Stub::GetHistory, request).histories());
}

std::vector<Incident> DaemonClient::ListIncidents(const IncidentQuery& query) const {
  calls_->RequireSelectors(!query.selector.empty());
  v1::ListIncidentsRequest request;
  ToMessage(query, request);
  return FromMessages<Incident>(calls_->Call(&Stub::ListIncidents, request).incidents());
}

ExportPage DaemonClient::Export(const ExportQuery& query, const std::string& page) const {
  calls_->RequireSelectors(!query.filter.selector.empty());
  v1::ExportRequest request;
  ToMessage(query, request);
  request.set_page_token(page);
  const v1::ExportResponse response = calls_->Call(&Stub::Export, request);
  return {FromMessages<Measurement>(response.measurements()), response.next_page_token()};
}

std::vector<Action> DaemonClient::ListActions(int most) const {
  v1::ListActionsRequest request;
  request.set_limit(most);
  return FromMessages<Action>(calls_->Call(&Stub::ListActions, request).actions());
}

std::vector<ImportRecord> DaemonClient::ListImports(int most) const {
  v1::ListImportsRequest request;
  request.set_limit(most);
  return FromMessages<ImportRecord>(calls_->Call(&Stub::ListImports, request).imports());
}

std::vector<ChannelState> DaemonClient::TestChannels(const std::string& name) const {
  v1::TestChannelsRequest request;
  request.set_name(name);
  const CallOptions once{.if_in_doubt = "some test messages may have been sent; try again"};
  return FromMessages<ChannelState>(calls_->Call(&Stub::TestChannels, request, once).channels());
}

void DaemonClient::Backup(const std::function<void(std::string_view)>& write) const {
  calls_->caller.Run({.if_in_doubt = "try again"}, [&write](const DaemonChannel& daemon) {
    grpc::ClientContext context;  // It has no deadline, since a large copy takes long.
    Authorize(daemon.address, context);
    Stub stub(daemon.channel);
    const auto pieces = stub.Backup(&context, {});
    for (v1::BackupResponse piece; pieces->Read(&piece);) write(piece.data());
    return pieces->Finish();
  });
}

Action DaemonClient::Act(const Action& action) const {
  calls_->RequireSelectors(!action.filter.selector.empty() ||
                           NeedsNewDaemon(action.pattern.selector()));
  v1::ActRequest request;
  ToMessage(action, *request.mutable_action());
  const CallOptions once{.if_in_doubt = "see with `benchwatch actions` whether it took effect"};
  return FromMessage<Action>(calls_->Call(&Stub::Act, request, once).action());
}

}  // namespace benchwatch
