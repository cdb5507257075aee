// A released daemon ignores the fields that it does not know, so it would apply a decision with a
// selector to all hosts. The client must never send it one.

#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <mutex>
#include <utility>

#include "core/base/text.h"
#include "tests/support/helpers.h"
#include "tests/support/programs.h"

namespace benchwatch::selectors_test {
namespace {

// Notes each call, and answers that it does not know it.
class CallRecorder final : public grpc::CallbackGenericService {
 public:
  grpc::ServerGenericBidiReactor* CreateReactor(grpc::GenericCallbackServerContext* call) override {
    const std::lock_guard lock(mutex_);
    methods_.push_back(Split(call->method(), "/").back());
    return CallbackGenericService::CreateReactor(call);
  }

  std::vector<std::string> Take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(methods_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<std::string> methods_;
};

TEST(ReleasedDaemon, IsSentNoSelectorThatItWouldMisread) {
  const TemporaryFolder folder;
  const std::string address = "unix:" + folder.File("old.sock");
  CallRecorder calls;
  const auto server = grpc::ServerBuilder()
                          .AddListeningPort(address, grpc::InsecureServerCredentials())
                          .RegisterCallbackGenericService(&calls)
                          .BuildAndStart();
  const auto run = [&address](const std::string& line) {
    std::vector<std::string> words = Split(line, " ");
    words.insert(words.begin(), {Program("benchwatch"), "--server", address});
    return Execute(words);
  };
  for (const char* line :
       {"mute --for 1h --label rack=r3", "mute --for 1h --model H100", "pause n[10-12]",
        "trigger --label a=b", "retire n1 --model V100", "redate --label a=b",
        "exclude run-1 --host n1 --model H100", "qualify --host n[10-12]", "status --label a=b",
        "incidents --model H100", "export --host n1,n2"}) {
    const Finished refused = run(line);
    EXPECT_EQ(refused.status, 3) << line;
    EXPECT_THAT(refused.output, HasSubstr("is too old")) << line;
    EXPECT_THAT(calls.Take(), ElementsAre("SelectHosts")) << line;
  }
  for (const char* line : {"mute --for 1h --host rack[0-9]-*", "pause *", "retire n1"}) {
    run(line);
    EXPECT_THAT(calls.Take(), ElementsAre("Act")) << line;
  }
  EXPECT_THAT(run("rank").output, HasSubstr("too old to know `rank`"));
  server->Shutdown();
}

TEST(ReleasedConfig, AShellPatternThatIsNoValidListDoesNotStopTheDaemon) {
  const std::string config = "[[rule]]\nhost = 'n[1,2,]'\nmin_change = '5%'\n";
  const TestDaemon daemon(config);
  EXPECT_THAT(daemon.log(), HasSubstr("as a shell pattern"));
  const std::string file = daemon.folder().File("checked.toml");
  WriteFile(file, config);
  const Finished checked = Execute({Program("benchwatchd"), "--config", file, "--check-config"});
  EXPECT_EQ(checked.status, 2);
  EXPECT_THAT(checked.output, HasSubstr("checked.toml:2"));
}

}  // namespace
}  // namespace benchwatch::selectors_test
