#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "agent/kubernetes/settings.h"
#include "core/json/json.h"

namespace benchwatch::agent::kubernetes {

// The object has changed since it was read, or one of that name exists already.
class ApiConflict : public Error {
 public:
  using Error::Error;
};

// The service account may not do that.
class ApiForbidden : public Error {
 public:
  using Error::Error;
};

// The REST API of Kubernetes, for one thread. Each call reads the token's file again, since the
// kubelet replaces it every hour or so. A call throws Error, whose text never holds the token.
class ApiClient {
 public:
  // A call fails after `timeout`, and within a second of `stop`.
  ApiClient(KubernetesSettings settings, Duration timeout, std::stop_token stop);

  // These three return the agent's own Node, as it is afterwards. A patch that holds a
  // resourceVersion throws ApiConflict if that is no longer the latest.
  Json GetNode();
  Json PatchNode(const Json& merge_patch);
  Json PatchNodeStatus(const Json& strategic_merge_patch);

  // The count includes every change that was made before the call.
  std::size_t CountNodes(const std::string& label_selector);

  void CreateEvent(const Json& event);

 private:
  struct Request {
    const char* method = "GET";
    std::string path;
    std::string right;  // What the service account must be allowed.
    const char* accept = "application/json";
    const char* content_type = "application/json";
    std::string body;
  };

  Json Call(const Request& request);
  [[noreturn]] void ThrowRefusal(const Request& request, long status,
                                 const std::string& answer) const;

  KubernetesSettings settings_;
  Duration timeout_;
  std::stop_token stop_;
  std::unique_ptr<void, void (*)(void*)> curl_;  // It keeps the connection between calls.
};

}  // namespace benchwatch::agent::kubernetes
