#include "agent/kubernetes/module/kubelet.h"

#include <fmt/core.h>
#include <grpcpp/client_context.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <pod_resources.grpc.pb.h>

#include <cerrno>
#include <mutex>

#include "agent/kubernetes/module/pod_devices.h"
#include "core/base/backoff.h"
#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/os/files.h"
#include "core/os/unix_socket.h"

namespace benchwatch::agent::kubernetes {
namespace {

using namespace std::chrono_literals;
using PodLister = ::v1::PodResourcesLister;

constexpr Duration kKubeletTimeout = 2s;
// The kubelet refuses calls beyond 100 a second, from all of its clients together. A connection
// from before its restart also fails once.
constexpr int kMostKubeletAttempts = 4;
constexpr int kLargestPodList = 16 << 20;

void AddClaimedDevice(const ::v1::ClaimResource& claimed, Pod& pod) {
  if (!claimed.driver_name().empty()) {
    return pod.devices.push_back({claimed.driver_name(), claimed.device_name()});
  }
  for (const ::v1::CDIDevice& device : claimed.cdi_devices()) {
    const std::size_t mark = device.name().find('=');
    pod.devices.push_back({device.name().substr(0, mark), device.name().substr(mark + 1)});
  }
}

Pod ReadPod(const ::v1::PodResources& message) {
  Pod pod{.name = message.namespace_() + "/" + message.name()};
  for (const ::v1::ContainerResources& container : message.containers()) {
    pod.has_own_cpus = pod.has_own_cpus || container.cpu_ids_size() > 0;
    for (const ::v1::ContainerDevices& devices : container.devices()) {
      for (const std::string& id : devices.device_ids()) {
        pod.devices.push_back({devices.resource_name(), id});
      }
    }
    for (const ::v1::DynamicResource& claim : container.dynamic_resources()) {
      for (const ::v1::ClaimResource& claimed : claim.claim_resources()) {
        AddClaimedDevice(claimed, pod);
      }
    }
  }
  return pod;
}

class KubeletClient final : public PodAllocations {
 public:
  explicit KubeletClient(KubernetesSettings settings) : settings_(std::move(settings)) {}

  Allocations Read(const std::vector<Device>& devices, const std::stop_token& stop) override {
    ::v1::ListPodResourcesResponse response;
    const grpc::Status status = List(response, stop);
    // The agent may be exiting, which destroys the static patterns that FindAllocations uses.
    if (stop.stop_requested()) return {.problem = "the call to the kubelet was cancelled"};
    if (!status.ok()) return {.problem = DescribeFailure(status)};
    std::vector<Pod> pods;
    for (const ::v1::PodResources& pod : response.pod_resources()) pods.push_back(ReadPod(pod));
    return FindAllocations(pods, settings_, {.devices = devices});
  }

 private:
  grpc::Status List(::v1::ListPodResourcesResponse& response, const std::stop_token& stop) {
    const auto deadline = std::chrono::system_clock::now() + kKubeletTimeout;
    for (int attempt = 1;; ++attempt) {
      grpc::ClientContext call;
      call.set_deadline(deadline);
      const std::stop_callback cancel(stop, [&call] { call.TryCancel(); });
      grpc::Status status = PodLister::NewStub(Channel())->List(&call, {}, &response);
      if (stop.stop_requested()) return status;
      const grpc::StatusCode code = status.error_code();
      if (!status.ok() && code != grpc::RESOURCE_EXHAUSTED) Disconnect();
      const bool may_pass = code == grpc::RESOURCE_EXHAUSTED || code == grpc::UNAVAILABLE;
      if (!may_pass || attempt == kMostKubeletAttempts) return status;
      SleepFor(Backoff(attempt, 20ms, 100ms), stop);
    }
  }

  std::shared_ptr<grpc::Channel> Channel() {
    const std::lock_guard lock(mutex_);
    if (channel_) return channel_;
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(kLargestPodList);
    arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, "localhost");
    // Otherwise a new channel would inherit the backoff of the one that has failed.
    arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    channel_ = grpc::CreateCustomChannel("unix:" + AbsolutePath(settings_.pod_resources),
                                         grpc::InsecureChannelCredentials(), arguments);
    return channel_;
  }

  void Disconnect() {
    const std::lock_guard lock(mutex_);
    channel_.reset();
  }

  // gRPC's own message does not say why a connection has failed.
  [[nodiscard]] std::string DescribeFailure(const grpc::Status& status) const {
    const int error =
        status.error_code() == grpc::UNAVAILABLE ? ProbeSocket(settings_.pod_resources) : 0;
    std::string cause = error != 0 ? SystemMessage(error) : Printable(status.error_message());
    if (error == ENOENT) cause += "; mount its folder, or set pod_resources";
    if (error == EACCES) cause += "; run the agent as root";
    return fmt::format("cannot ask the kubelet at {} what its pods have: {}",
                       Printable(settings_.pod_resources), cause);
  }

  const KubernetesSettings settings_;
  std::mutex mutex_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace

std::shared_ptr<PodAllocations> ConnectToKubelet(const KubernetesSettings& settings) {
  return std::make_shared<KubeletClient>(settings);
}

}  // namespace benchwatch::agent::kubernetes
