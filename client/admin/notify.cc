#include <algorithm>

#include "client/commands.h"
#include "client/common.h"
#include "core/report/table.h"
#include "core/rpc/daemon_client.h"

namespace benchwatch::client {
namespace {

ExitStatus Test(const Settings& flags) {
  const std::vector<ChannelState> channels =
      DaemonClient(FindDaemon(flags)).TestChannels(flags.Text("channel").value_or(""));
  if (flags.Has("json")) {
    PrintJson(Json::Array(channels, [](const ChannelState& channel) {
      return Json::Object({{"name", channel.name},
                           {"error", channel.error.empty() ? Json() : Json(channel.error)}});
    }));
  } else {
    Table table({{"CHANNEL"}, {"TEST MESSAGE"}});
    for (const ChannelState& channel : channels) {
      table.AddRow({channel.name, channel.error.empty() ? "accepted" : "FAILED: " + channel.error});
    }
    Print(table.Render());
  }
  return std::ranges::all_of(channels, &std::string::empty, &ChannelState::error)
             ? ExitStatus::kFine
             : ExitStatus::kNoVerdict;
}

}  // namespace

Command NotifyCommand() {
  return {.name = "notify",
          .summary = "Try the daemon's channels",
          .examples = {"benchwatch notify test"},
          .subcommands = {{.name = "test",
                           .summary = "Send a test message to each channel, and say how that went",
                           .examples = {"benchwatch notify test slack"},
                           .options = {{"channel", "CHANNEL", "Only this one"}, JsonOption()},
                           .run = Test}}};
}

}  // namespace benchwatch::client
