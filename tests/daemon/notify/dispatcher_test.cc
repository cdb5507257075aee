#include "daemon/notify/dispatcher.h"

#include "tests/daemon/notify/channel_rig.h"

namespace benchwatch::daemon::dispatcher_test {
namespace {

class ThrowingNotifier final : public Notifier {
 public:
  explicit ThrowingNotifier(std::atomic<bool>& called) : called_(called) {}

  Result Send(std::span<const Notice> /*notices*/, const std::stop_token& /*stop*/) override {
    called_ = true;
    throw std::runtime_error("out of memory");
  }

 private:
  std::atomic<bool>& called_;
};

using DispatcherTest = ChannelRig;

TEST_F(DispatcherTest, ANotifierThatThrowsIsLoggedAndItsNoticeGoesToItsReplacement) {
  GoWrong("gemm", "rig-07");
  clock_.Advance(1min);
  const DeliveryContext context{*writer_, *readers_, clock_, log_};
  std::atomic<bool> called = false;
  Dispatcher dispatcher;
  std::vector<daemon::Channel> broken;
  broken.push_back({{"hook"}, std::make_unique<ThrowingNotifier>(called)});
  dispatcher.Start(std::move(broken), context);
  ASSERT_TRUE(Eventually([&] { return called.load(); }));

  const Settings file = ParseConfig(
      "[[notify]]\nname = 'hook'\nkind = 'webhook'\nurl = '" + hook_.url() + "'", "daemon.toml");
  dispatcher.Start(ReadChannels(file.Tables("notify"), clock_, log_), context);
  EXPECT_TRUE(Eventually([&] { return hook_.requests() == 1; }));
  dispatcher.Stop();
  EXPECT_THAT(logged_.str(), HasSubstr("cannot use the queue of \"hook\": out of memory"));
}

}  // namespace
}  // namespace benchwatch::daemon::dispatcher_test
