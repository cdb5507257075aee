#include "daemon/web/standby_site.h"

#include "core/base/text.h"

namespace benchwatch::daemon {
namespace {

// It has no figures of the fleet, since zeros would look like an all-clear.
std::string StandbyMetrics(const StandbyState& state) {
  std::string text =
      "# HELP benchwatch_leader 1 on the daemon that leads, and 0 on one that waits.\n"
      "# TYPE benchwatch_leader gauge\n"
      "benchwatch_leader 0\n";
  if (state.problem.empty()) return text;
  return text +
         "# HELP benchwatch_store_writable 0 while nothing can be stored.\n"
         "# TYPE benchwatch_store_writable gauge\n"
         "benchwatch_store_writable 0\n";
}

}  // namespace

std::string StandbyState::Describe() const {
  return problem.empty() ? DescribeInPublic() : "this daemon waits for its database: " + problem;
}

std::string StandbyState::DescribeInPublic() const {
  if (problem.empty()) return "this daemon waits, because " + Printable(leader);
  return "this daemon waits for its database, which it cannot reach or use; its log says why";
}

HttpResponse AnswerAsStandby(const HttpRequest& request, const StandbyState& state) {
  HttpResponse response{.status = 503, .body = state.DescribeInPublic() + "\n"};
  if (request.path == "livez") {
    response = {.body = "ok\n"};
  } else if (request.path == "metrics") {
    response = {200, "text/plain; version=0.0.4; charset=utf-8", StandbyMetrics(state)};
  } else if (request.path != "healthz") {
    response.body += "The dashboard is served by the daemon that leads.\n";
    if (!request.is_post) response.headers["Refresh"] = "5";
  }
  response.headers.insert({{"Cache-Control", "no-store"}, {"X-Content-Type-Options", "nosniff"}});
  return response;
}

}  // namespace benchwatch::daemon
