#include <fmt/core.h>

#include <algorithm>

#include "client/commands.h"
#include "client/common.h"
#include "client/selectors.h"
#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/json/view_json.h"
#include "core/report/table.h"
#include "core/rpc/access_client.h"

namespace benchwatch::client {
namespace {

Role ReadRole(const Settings& flags) {
  std::vector<std::string> names;
  for (const Role role : {Role::kAgent, Role::kSubmit, Role::kRead, Role::kAdmin}) {
    names.emplace_back(ToString(role));
  }
  const auto name = flags.Choice("role", names);
  return static_cast<Role>(std::ranges::find(names, name) - names.begin() + 1);
}

ExitStatus Create(const Settings& flags) {
  const Grant grant =
      CreateToken(FindDaemon(flags), flags.Text("name").value_or(""), ReadRole(flags),
                  flags.Time("expires", std::chrono::seconds(1)), flags.Has("replace"));
  if (flags.Has("json")) {
    Json json = ToJson(grant.token);
    json.Set("token", grant.secret);
    json.Set("server", grant.server);
    json.Set("authority", grant.authority);
    PrintJson(json);
    return ExitStatus::kFine;
  }
  Print("# The token is shown only this once.\n");
  for (const auto& [variable, value] : {std::pair{"SERVER", grant.server},
                                        {"TOKEN", grant.secret},
                                        {"AUTHORITY", std::string(Trim(grant.authority))}}) {
    if (!value.empty())
      Print(fmt::format("export BENCHWATCH_{}={}\n", variable, ShellLine({value})));
  }
  return ExitStatus::kFine;
}

const char* StateOfToken(const Token& token) {
  if (token.revoked) return "revoked";
  if (!token.IsValidAt(SystemClock().Now())) return "expired";
  return token.rotation_asked ? "valid, to be rotated" : "valid";
}

ExitStatus PrintTokens(const Settings& flags, const std::vector<Token>& tokens) {
  if (flags.Has("json")) {
    PrintJson(Json::Array(tokens, [](const Token& token) { return ToJson(token); }));
    return ExitStatus::kFine;
  }
  Table table({{"ID", true}, {"NAME"}, {"ROLE"}, {"CREATED (UTC)"}, {"EXPIRES"}, {"STATE"}});
  for (const Token& token : tokens) {
    table.AddRow({std::to_string(token.id), token.name, std::string(ToString(token.role)),
                  FormatSeconds(token.created), token.expires ? FormatSeconds(*token.expires) : "",
                  StateOfToken(token)});
  }
  Print(tokens.empty() ? "There are no tokens.\n" : table.Render());
  return ExitStatus::kFine;
}

ExitStatus Rotate(const Settings& flags) {
  const Selector selector = ReadRequiredSelector(flags);
  const TokenRotation rotation = RotateTokens(FindDaemon(flags), selector);
  PrintTokens(flags, rotation.tokens);
  if (rotation.unable_hosts.empty()) return ExitStatus::kFine;
  return Complain(
      Error({"these agents are too old to replace their tokens, have them from a file "
             "or a variable, or have never connected: " +
                 Join(rotation.unable_hosts, ", "),
             "upgrade them, or give each the token from "
             "`benchwatch token create HOST --role agent --replace`"}));
}

Option NameOption(std::string help) { return Required({"name", "NAME", std::move(help)}); }

}  // namespace

Command TokenCommand() {
  return {
      .name = "token",
      .summary = "Create, list, rotate and revoke the tokens that calls over TCP need",
      .examples = {"benchwatch token create nightly-ci --role submit",
                   "benchwatch token revoke rig-07"},
      .options = {JsonOption()},
      .subcommands = {
          {.name = "create",
           .summary = "Make a token, and print the variables that a client needs",
           .examples = {"benchwatch token create prometheus --role read"},
           .options = {NameOption("What it is for; for an agent, its host"),
                       Required({"--role", "ROLE", "read, submit, admin or agent"}),
                       {"--expires", "TIME", "How long it is good for (for ever)"},
                       {"--replace", "", "For an agent: its old token ends once it uses this one"}},
           .run = Create},
          {.name = "list",
           .summary = "List the tokens, without their secrets",
           .examples = {"benchwatch token list"},
           .run =
               [](const Settings& flags) {
                 return PrintTokens(flags, ListTokens(FindDaemon(flags)));
               }},
          {.name = "rotate",
           .summary = "Have agents replace their tokens, while they stay connected",
           .examples = {"benchwatch token rotate '*'", "benchwatch token rotate --label rack=3"},
           .options = WithHostsArgument({}),
           .run = Rotate},
          {.name = "revoke",
           .summary = "End tokens, and the streams that use them; an agent's name is then free",
           .examples = {"benchwatch token revoke invitation"},
           .options = {NameOption("Every valid token of this name, or else the one with this id")},
           .run = [](const Settings& flags) {
             return PrintTokens(flags,
                                RevokeToken(FindDaemon(flags), flags.Text("name").value_or("")));
           }}}};
}

}  // namespace benchwatch::client
