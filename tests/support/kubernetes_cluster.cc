#include "tests/support/kubernetes_cluster.h"

#include <cstdlib>
#include <filesystem>

#include "core/base/error.h"
#include "core/os/network.h"
#include "tests/support/helpers.h"

namespace benchwatch {
namespace {

void SkipOrFailWithout(const std::string& program) {
  const std::string message = program + " is not on the PATH; see CONTRIBUTING.md";
  if (std::getenv("BENCHWATCH_REQUIRE_SERVERS") != nullptr) FAIL() << message;
  GTEST_SKIP() << message;
}

}  // namespace

bool RequirePrograms(const std::vector<std::string>& programs) {
  for (const std::string& program : programs) {
    if (Execute({"/bin/sh", "-c", R"(command -v "$0")", program}).status != 0) {
      SkipOrFailWithout(program);
      return false;
    }
  }
  return true;
}

bool RequireKubernetes() {
  return RequirePrograms({"etcd", "kube-apiserver", "kubectl", "helm", "openssl", "curl"});
}

TestCluster::TestCluster() : port_(FindFreePort(0)) {
  try {
    Start();
  } catch (const Error& error) {
    // Another test may have taken the port before the API server opened it.
    if (std::string(error.what()).find("address already in use") == std::string::npos) throw;
    port_ = FindFreePort(0);
    Start();
  }
}

TestCluster::~TestCluster() { Stop(); }

void TestCluster::Start() {
  const std::string log = folder_.File("log");
  process_.emplace(std::vector<std::string>{"/usr/bin/setpriv", "--pdeathsig=TERM",
                                            TestFile("support/kubernetes_cluster.sh"),
                                            folder_.path(), std::to_string(port_)},
                   ChildProcess::Options{ChildProcess::Output::kToFile, log});
  const auto ready = [this] { return std::filesystem::exists(folder_.File("ready")); };
  if (!Eventually([&] { return ready() || process_->Wait(0s); }) || !ready()) {
    throw Error({"the cluster did not start: " + ReadTextFile(log)});
  }
}

void TestCluster::Stop() {
  if (process_) process_->Terminate(1min);
  process_.reset();
}

Finished TestCluster::Kubectl(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(),
                   {"/usr/bin/env", "kubectl", "--kubeconfig", folder_.File("kubeconfig"),
                    "--cache-dir", folder_.File("cache")});
  return Execute(arguments);
}

Finished TestCluster::Helm(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), {"/usr/bin/env", "HOME=" + folder_.path(), "helm",
                                       "--kubeconfig", folder_.File("kubeconfig")});
  return Execute(arguments);
}

std::string TestCluster::KubectlOrThrow(const std::vector<std::string>& arguments) const {
  const Finished finished = Kubectl(arguments);
  if (finished.status != 0) throw Error({"kubectl failed: " + finished.output});
  return finished.output;
}

void TestCluster::Apply(const std::string& manifest) const {
  const TemporaryFolder folder;
  WriteFile(folder.File("manifest"), manifest);
  (void)KubectlOrThrow({"apply", "--validate=false", "--filename", folder.File("manifest")});
}

Json TestCluster::Get(const std::string& path) const {
  return Json::Parse(KubectlOrThrow({"get", "--raw", path}), path);
}

std::string TestCluster::Token(const std::string& name_space, const std::string& account,
                               const std::string& pod) const {
  std::vector<std::string> arguments = {"create", "token", account, "--namespace", name_space};
  if (!pod.empty()) {
    arguments.insert(arguments.end(), {"--bound-object-kind=Pod", "--bound-object-name", pod});
  }
  return KubectlOrThrow(arguments);
}

}  // namespace benchwatch
