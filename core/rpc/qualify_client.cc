#include "core/rpc/qualify_client.h"

#include <grpcpp/channel.h>

#include "benchwatch/v1/qualify_service.grpc.pb.h"
#include "core/convert/convert.h"
#include "core/rpc/calls.h"

namespace benchwatch {
namespace {

using QualifyStub = v1::QualifyService::Stub;

template <typename Request, typename Response>
Response CallQualify(const Address& address,
                     grpc::Status (QualifyStub::*method)(grpc::ClientContext*, const Request&,
                                                         Response*),
                     const Request& request) {
  return Caller(address).Call(method, request, {.unknown_to_old = "`qualify`"});
}

}  // namespace

References GetReferences(const Address& daemon, std::span<const Measurement> results) {
  v1::GetReferencesRequest request;
  ToMessages(results, *request.mutable_results());
  return FromMessage<References>(CallQualify(daemon, &QualifyStub::GetReferences, request));
}

void SaveVerdict(const Address& daemon, const HostVerdict& verdict) {
  v1::HostVerdict request;
  ToMessage(verdict, request);
  CallQualify(daemon, &QualifyStub::SaveVerdict, request);
}

std::vector<HostVerdict> OrderChecks(const Address& daemon, const std::string& hosts,
                                     const CheckOrder& order, std::optional<int> gpus,
                                     const std::string& why) {
  v1::OrderChecksRequest request;
  request.set_hosts(hosts);
  ToMessage(order, *request.mutable_order());
  if (gpus) request.set_gpus(*gpus);
  request.set_why(why);
  return FromMessages<HostVerdict>(
      CallQualify(daemon, &QualifyStub::OrderChecks, request).verdicts());
}

std::vector<HostVerdict> EndChecks(const Address& daemon, const std::string& id) {
  v1::EndChecksRequest request;
  request.set_id(id);
  return FromMessages<HostVerdict>(
      CallQualify(daemon, &QualifyStub::EndChecks, request).verdicts());
}

std::vector<HostVerdict> ListVerdicts(const Address& daemon, const std::string& hosts,
                                      const std::string& id, bool with_devices) {
  v1::ListVerdictsRequest request;
  request.set_hosts(hosts);
  request.set_id(id);
  request.set_without_devices(!with_devices);
  return FromMessages<HostVerdict>(
      CallQualify(daemon, &QualifyStub::ListVerdicts, request).verdicts());
}

}  // namespace benchwatch
