#include "client/decisions/decide.h"

#include <fmt/core.h>

#include <cctype>

#include "client/common.h"
#include "core/base/text.h"
#include "core/json/view_json.h"
#include "core/os/accounts.h"
#include "core/rpc/daemon_client.h"

namespace benchwatch::client {

std::vector<Option> WithActionOptions(std::vector<Option> options) {
  options.insert(options.end(), {{"--why", "TEXT", "The reason, which is kept"},
                                 {"--who", "NAME", "Who has decided (your login name)"},
                                 JsonOption()});
  return options;
}

Option IncidentOption() { return Required({"incident", "INCIDENT", "Its number"}); }

IncidentId ReadIncident(const Settings& flags) {
  const std::string text = flags.Text("incident").value_or("");
  const IncidentId id = ParseInteger(text.substr(text.starts_with('#') ? 1 : 0)).value_or(0);
  if (id > 0) return id;
  throw flags.Mistake("incident", {fmt::format("\"{}\" is not the number of an incident", text),
                                   "see which there are with `benchwatch incidents`"});
}

std::string ReadBenchmarkName(const Settings& flags, const char* key) {
  std::string name = flags.Text(key).value_or("");
  if (flags.Has(key) && (Trim(name).empty() || !IsUtf8(name))) {
    throw flags.Mistake(key, {"this is empty or not UTF-8", "give the benchmark's whole name"});
  }
  return name;
}

ExitStatus Decide(const Settings& flags, Action action) {
  action.who = flags.Text("who").value_or(UserName());
  action.why = flags.Text("why").value_or("");
  const Action done = DaemonClient(FindDaemon(flags)).Act(action);
  if (done.kind == ActionKind::kMute && done.affected == 0) {
    Complain(Error({"no series matches this mute, so it holds back only what may match later",
                    fmt::format("if a name is misspelt, end it with `benchwatch mute --undo {}`; "
                                "`benchwatch status` lists the names",
                                done.id)}));
  }
  if (flags.Has("json")) {
    PrintJson(ToJson(done));
    return ExitStatus::kFine;
  }
  std::string text = Describe(done);
  text.front() = static_cast<char>(std::toupper(text.front()));
  // Accepting a hardware fault changes no series.
  if ((done.kind == ActionKind::kAccept && done.affected > 0) || done.kind == ActionKind::kMute ||
      done.kind == ActionKind::kRetire) {
    text += fmt::format("; that is {} series", done.affected);
  }
  Print(Printable(text) + ".\n");
  return ExitStatus::kFine;
}

}  // namespace benchwatch::client
