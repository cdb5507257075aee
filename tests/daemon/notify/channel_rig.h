#pragma once

#include <sstream>

#include "core/config/config_file.h"
#include "daemon/notify/config.h"
#include "daemon/notify/delivery_queue.h"
#include "tests/daemon/rig.h"
#include "tests/support/hook_server.h"

namespace benchwatch::daemon {

// A daemon's parts with one channel, named "hook".
class ChannelRig : public DaemonRig {
 protected:
  // `table` is the body of its [[notify]] table.
  void Open(const std::string& table) {
    queue_.reset();
    const Settings file = ParseConfig("[[notify]]\nname = 'hook'\n" + table, "daemon.toml");
    auto channel = std::move(ReadChannels(file.Tables("notify"), clock_, log_).back());
    settings_.routes = {channel.route};
    Restart();
    queue_.emplace(channel.route, std::move(channel.notifier),
                   DeliveryContext{*writer_, *readers_, clock_, log_, "https://lab:7412"});
  }

  void OpenHook(const std::string& kind, const std::string& more = "") {
    Open("kind = '" + kind + "'\nurl = '" + hook_.url() + "?secret'\n" + more);
  }

  // Lets `time` pass, and the queue do all that is then due.
  void Deliver(Duration time) {
    clock_.Advance(time);
    while (queue_->Step({}) == 0s) {
    }
  }

  // Opens an incident of its own, about a wrong answer.
  void GoWrong(const std::string& benchmark, const std::string& host, int series = 1) {
    std::vector<Measurement> runs(series, RunAt(hour_ += 100, 1));
    for (Measurement& run : runs) {
      run.key = {benchmark + std::string(&run - runs.data(), '+'), {}, "time", host};
      run.outcome = Outcome::kWrong;
      run.detail = benchmark;
      run.command = {"./bench", benchmark};
    }
    Take(runs);
  }

  HookServer hook_;
  std::ostringstream logged_;
  Log log_{logged_};
  std::optional<DeliveryQueue> queue_;
};

}  // namespace benchwatch::daemon
