#include "core/json/node_messages.h"

#include "core/base/error.h"
#include "core/json/json.h"

namespace benchwatch {

std::string EncodeNodeRequest(const NodeRequest& request) {
  return Json::Object({{"kind", static_cast<int>(request.kind)},
                       {"name", request.name},
                       {"duration", request.duration.count()}})
      .Dump();
}

NodeRequest DecodeNodeRequest(std::string_view line) {
  const Json json = Json::Parse(line, "the request");
  return {static_cast<NodeRequest::Kind>(json["kind"].AsInteger()), json["name"].AsText(),
          Duration(json["duration"].AsInteger())};
}

std::string EncodeNodeState(const NodeState& state) {
  const auto problem_to_json = [](const HostProblem& problem) {
    return Json::Object({{"incident", problem.incident},
                         {"title", problem.title},
                         {"machine_at_fault", problem.machine_at_fault}});
  };
  return Json::Object({{"host", state.host},
                       {"job_user", state.job_user},
                       {"server", state.server},
                       {"link_problem", state.link_problem},
                       {"clock_lead", state.clock_lead ? Json(state.clock_lead->count()) : Json()},
                       {"has_verdict", state.has_verdict},
                       {"problems", Json::Array(state.problems, problem_to_json)}})
      .Dump();
}

std::string EncodeNodeError(const std::string& error) {
  return Json::Object({{"error", error}}).Dump();
}

NodeState DecodeNodeState(std::string_view line) {
  const Json json = Json::Parse(line, "the agent's answer");
  if (json["error"].type() != Json::Type::kNull) throw Error({json["error"].AsText()});
  NodeState state{.host = json["host"].AsText(),
                  .job_user = json["job_user"].AsText(),
                  .server = json["server"].AsText(),
                  .link_problem = json["link_problem"].AsText(),
                  .has_verdict = json["has_verdict"].AsBoolean()};
  if (json["clock_lead"].type() != Json::Type::kNull) {
    state.clock_lead = Duration(json["clock_lead"].AsInteger());
  }
  for (const Json& problem : json["problems"].Items()) {
    state.problems.push_back({problem["incident"].AsInteger(), problem["title"].AsText(),
                              problem["machine_at_fault"].AsBoolean()});
  }
  return state;
}

}  // namespace benchwatch
