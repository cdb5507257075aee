#include <fmt/core.h>

#include "client/commands.h"
#include "client/common.h"
#include "core/base/time_text.h"
#include "core/config/secrets.h"
#include "core/rpc/access_client.h"

namespace benchwatch::client {
namespace {

Address AddressInGrant(const Grant& grant) {
  Settings answer("the daemon's answer");
  answer.Set("server", grant.server);
  return ReadTcpAddress(answer, "server");
}

ExitStatus Invite(const Settings& flags) {
  std::optional<Address> address;
  if (flags.Has("address")) address = ReadTcpAddress(flags, "address");
  const Grant grant =
      CreateToken(FindDaemon(flags), flags.Text("name").value_or("invitation"), Role::kJoin,
                  flags.Time("expires", std::chrono::seconds(1)).value_or(std::chrono::days(1)));
  Address invitation = address ? *address : AddressInGrant(grant);
  invitation.token = grant.secret;
  invitation.authority = grant.authority;
  const std::string expires = FormatSeconds(grant.token.expires.value());
  const std::string text =
      fmt::format("# Lets any number of machines join until {} UTC. Keep it secret.\n{}", expires,
                  AddressFileText(invitation));
  const std::string file = flags.Text("file").value_or("-");
  if (file == "-") {
    Print(text);
    return ExitStatus::kFine;
  }
  WriteSecretFile(file, text);
  Print(
      fmt::format("With this file, machines can join {} until {} UTC. On each, as root:\n\n"
                  "  install -m 640 -g benchwatch-agent FILE /etc/benchwatch/agent.join\n",
                  invitation.ToString(), expires));
  return ExitStatus::kFine;
}

}  // namespace

Command InviteCommand() {
  return {.name = "invite",
          .summary = "Write the one file with which any number of machines can join",
          .examples = {"benchwatch invite lab.join",
                       "benchwatch invite lab.join --address 10.0.0.1:7411 --expires 7d"},
          .options = {Required({"file", "FILE", "Where to write it, or - for standard output"}),
                      {"--address", "HOST:PORT",
                       "How they reach the daemon, or a list with commas (what it advertises)"},
                      {"--expires", "TIME", "How long it is good for (1d)"},
                      {"--name", "NAME", "What `benchwatch token list` calls it (invitation)"}},
          .run = Invite};
}

}  // namespace benchwatch::client
