#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>

#include "agent/kubernetes/module/api_client.h"
#include "agent/kubernetes/module/node_condition.h"
#include "agent/kubernetes/module/taint_rules.h"

namespace benchwatch::agent::kubernetes {

// Taints and untaints the agent's Node, within the fleet's limit.
class Tainter {
 public:
  // `api` and `settings` must outlive it.
  Tainter(ApiClient& api, const KubernetesSettings& settings) : api_(api), settings_(settings) {}

  // Brings `node`, which has just been read, into line with `verdict`. With tainting off, it only
  // removes the taint and the label from when that was on. Returns an Event if the taint has come
  // or gone. Throws as the API client does.
  std::optional<NodeEvent> Update(Json node, const NodeState& verdict, const std::stop_token& stop);

  // Says if the limit keeps a faulty Node untainted.
  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  void RemoveLabel(Json& node);
  bool ClaimRoom(Json& node, const TaintMarks& untainted, const std::stop_token& stop);
  std::size_t CountClaims();
  void Write(Json& node, const TaintMarks& marks);

  ApiClient& api_;
  const KubernetesSettings& settings_;
  std::string problem_;
  bool may_remove_label_ = true;
  int refusals_ = 0;  // How often in a row the limit was reached.
  std::chrono::steady_clock::time_point next_count_;
};

}  // namespace benchwatch::agent::kubernetes
