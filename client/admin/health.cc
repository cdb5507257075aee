#include <fmt/core.h>

#include "client/admin/local_agent.h"
#include "client/commands.h"
#include "client/common.h"
#include "core/base/text.h"

namespace benchwatch::client {
namespace {

Json ProblemToJson(const HostProblem& problem) {
  return Json::Object({{"incident", problem.incident},
                       {"title", problem.title},
                       {"machine_at_fault", problem.machine_at_fault},
                       {"muted", problem.muted}});
}

ExitStatus Health(const Settings& flags) {
  NodeState state = AskLocalAgent(flags, {});
  if (flags.Has("alive")) {
    flags.Has("json") ? PrintJson(Json::Object({{"host", state.host}, {"alive", true}}))
                      : Print("the agent of " + Printable(state.host) + " answers\n");
    return ExitStatus::kFine;
  }
  RequireVerdict(state);
  if (flags.Has("machine_only")) {
    std::erase_if(state.problems,
                  [](const HostProblem& problem) { return !problem.machine_at_fault; });
  }
  const bool current = state.link_problem.empty();
  if (flags.Has("json")) {
    PrintJson(Json::Object({{"host", state.host},
                            {"healthy", state.problems.empty()},
                            {"current", current},
                            {"problems", Json::Array(state.problems, ProblemToJson)}}));
  } else {
    for (const HostProblem& problem : state.problems) {
      Print(Printable(fmt::format("#{} {}", problem.incident, problem.title)) + "\n");
    }
    if (state.problems.empty()) Print(Printable(state.host) + " is healthy\n");
    if (!current)
      Print(Printable("as last heard; there is no link now: " + state.link_problem) + "\n");
  }
  if (!state.problems.empty()) return ExitStatus::kFinding;
  return current ? ExitStatus::kFine : ExitStatus::kNoVerdict;
}

}  // namespace

Command HealthCommand() {
  return {
      .name = "health",
      .summary = "Give this machine's latest verdict at once; exits with 1 if an incident is open",
      .examples = {"benchwatch health", "benchwatch health --machine-only --json"},
      .options = {{"--machine-only", "",
                   "Count only what the evidence lays at this machine's door"},
                  {"--alive", "", "Only check that the agent answers, as a liveness probe should"},
                  AgentSocketOption(),
                  JsonOption()},
      .run = Health};
}

}  // namespace benchwatch::client
