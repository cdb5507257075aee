#pragma once

#include <string>

#include "daemon/web/http.h"

namespace benchwatch::daemon {

// Why a daemon does not lead.
struct StandbyState {
  std::string leader;   // "benchwatchd on a leads". Empty if there is a problem.
  std::string problem;  // Why the database cannot be used.

  [[nodiscard]] std::string Describe() const;
  // The same without addresses and names from the config, for a caller without a token.
  [[nodiscard]] std::string DescribeInPublic() const;
};

// What the dashboard's port answers while the daemon does not lead. No token can be checked then,
// so every answer is fit for anybody.
HttpResponse AnswerAsStandby(const HttpRequest& request, const StandbyState& state);

}  // namespace benchwatch::daemon
