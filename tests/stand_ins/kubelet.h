#pragma once

// Stands in for the kubelet's pod-resources socket.

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <pod_resources.grpc.pb.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

namespace benchwatch {

// These encode messages with the field numbers that Kubernetes publishes, and with fields that our
// own .proto file leaves out. So they check that file.
namespace kubelet_wire {

inline std::string Field(int number, const std::string& bytes) {
  std::string field(1, static_cast<char>(number * 8 + 2));
  std::size_t size = bytes.size();
  for (; size >= 128; size /= 128) field += static_cast<char>(size % 128 + 128);
  return field + static_cast<char>(size) + bytes;
}

inline std::string PluginDevice(const std::string& resource, const std::string& id) {
  return Field(2, Field(1, resource) + Field(2, id));
}

inline std::string ClaimedDevice(const std::string& driver, const std::string& device) {
  return Field(
      5, Field(2, "claim") + Field(4, Field(2, driver) + Field(3, "pool") + Field(4, device)));
}

inline std::string CdiDevice(const std::string& name) {
  return Field(5, Field(4, Field(1, Field(1, name))));
}

inline std::string ExclusiveCpus() { return Field(3, "\x02\x03"); }
inline std::string HugePages() { return Field(4, Field(1, "hugepages-1Gi")); }

// A pod in the namespace "ml", whose one container has `resources`.
inline std::string PodWith(const std::string& name, const std::string& resources) {
  return Field(1, Field(1, name) + Field(2, "ml") + Field(3, Field(1, "main") + resources));
}

}  // namespace kubelet_wire

class StandInKubelet final : public ::v1::PodResourcesLister::Service {
 public:
  explicit StandInKubelet(std::string socket) : socket_(std::move(socket)) { Start(); }
  StandInKubelet(const StandInKubelet&) = delete;
  StandInKubelet& operator=(const StandInKubelet&) = delete;
  ~StandInKubelet() override { server_->Shutdown(); }

  // `pods` are encoded by PodWith.
  void SetPods(const std::string& pods) {
    const std::lock_guard lock(mutex_);
    pods_ = pods;
  }

  // From now on it refuses every other call, as a kubelet over its rate limit might.
  void Throttle() { is_throttled_ = true; }

  [[nodiscard]] int calls() const { return calls_; }

  grpc::Status List(grpc::ServerContext* /*call*/, const ::v1::ListPodResourcesRequest* /*request*/,
                    ::v1::ListPodResourcesResponse* response) override {
    if (++calls_ % 2 == 0 && is_throttled_) {
      return {grpc::RESOURCE_EXHAUSTED, "rejected by rate limit"};
    }
    const std::lock_guard lock(mutex_);
    return response->ParseFromString(pods_) ? grpc::Status::OK : grpc::Status(grpc::INTERNAL, "");
  }

 private:
  void Start() {
    grpc::ServerBuilder builder;
    builder.AddListeningPort("unix:" + socket_, grpc::InsecureServerCredentials());
    builder.RegisterService(this);
    server_ = builder.BuildAndStart();
  }

  std::string socket_;
  std::mutex mutex_;
  std::string pods_;
  std::atomic<int> calls_ = 0;
  std::atomic<bool> is_throttled_ = false;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace benchwatch
