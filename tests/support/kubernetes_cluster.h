#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/json/json.h"
#include "tests/support/programs.h"

namespace benchwatch {

// Skips the current test if one of `programs` is not on the PATH, or fails it if
// BENCHWATCH_REQUIRE_SERVERS is set. Call it in SetUp, so that the test's body does not run then.
// Returns whether they are all there.
[[nodiscard]] bool RequirePrograms(const std::vector<std::string>& programs);

// The same for what a TestCluster needs.
[[nodiscard]] bool RequireKubernetes();

// A real etcd and kube-apiserver on loopback, with RBAC and service account tokens. No controller
// or kubelet runs, so a test makes the Nodes, Pods and service accounts that it needs. Starting one
// takes seconds.
class TestCluster {
 public:
  TestCluster();
  TestCluster(const TestCluster&) = delete;
  TestCluster& operator=(const TestCluster&) = delete;
  ~TestCluster();

  // Returns once it answers. After Stop, it has the same address and objects as before.
  void Start();
  void Stop();

  [[nodiscard]] int port() const { return port_; }
  [[nodiscard]] std::string url() const { return "https://127.0.0.1:" + std::to_string(port_); }
  // The file of certificates that a client must trust.
  [[nodiscard]] std::string authority_file() const { return folder_.File("tls/apiserver.crt"); }

  // These run as an administrator, unless `arguments` has "--token" or "--as".
  [[nodiscard]] Finished Kubectl(std::vector<std::string> arguments) const;
  [[nodiscard]] Finished Helm(std::vector<std::string> arguments) const;

  // The rest throw Error if the API server refuses.

  // Creates or changes the objects in a YAML or JSON text.
  void Apply(const std::string& manifest) const;

  // The object or list at a path such as "/api/v1/nodes/n1".
  [[nodiscard]] Json Get(const std::string& path) const;

  // A token of an existing service account. With `pod`, it is bound to that pod and names the pod's
  // node, as the tokens that a kubelet hands out do.
  [[nodiscard]] std::string Token(const std::string& name_space, const std::string& account,
                                  const std::string& pod = "") const;

 private:
  [[nodiscard]] std::string KubectlOrThrow(const std::vector<std::string>& arguments) const;

  TemporaryFolder folder_;
  int port_;
  std::optional<ChildProcess> process_;
};

}  // namespace benchwatch
