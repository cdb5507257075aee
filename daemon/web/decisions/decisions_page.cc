// The values for decisions.html.

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "core/base/text.h"
#include "core/model/wording/series_names.h"
#include "daemon/web/decisions/history.h"
#include "daemon/web/decisions/in_force.h"
#include "daemon_web_assets.h"

namespace benchwatch::daemon {
namespace {

constexpr std::size_t kDecisionsInPage = 50;
constexpr std::size_t kStandingInPage = 20;
constexpr std::size_t kRetiredHostsInPage = 200;

std::optional<Series> DecidedSubject(const PageContext& context) {
  const HttpRequest& request = context.request;
  if (request.params.contains("series")) return SeriesInParam(context);
  if (!request.params.contains("name")) return std::nullopt;
  const std::string host = request.Param("name");
  if (context.store.Open<SelectionQueries>().IsKnown(host)) return SubjectOf(host, "");
  throw NotFound({fmt::format("there is no host \"{}\"", host), "the fleet page lists them"});
}

std::vector<Action> NewestActions(Store& store, std::size_t most) {
  std::vector<Action> actions;
  store.Open<DecisionQueries>().ForEachAction([&](Action action) {
    actions.push_back(std::move(action));
    return actions.size() < most;
  });
  return actions;
}

void AddRetiredHosts(const PageContext& context, Json& values) {
  Selection selection = context.store.Open<SelectionQueries>().Select({});
  std::vector<std::string> all = selection.Hosts(/*retired_too=*/true);
  std::vector<std::string> in_service = selection.Hosts();
  std::ranges::sort(all);
  std::ranges::sort(in_service);
  std::vector<std::string> retired;
  std::ranges::set_difference(all, in_service, std::back_inserter(retired));
  const PageRange range = Paginate(context.request, retired.size(), kRetiredHostsInPage, "retired");
  values.Set("has_retired", !retired.empty());
  values.Set("retired", Json::Array(range.Of(retired), [](const std::string& host) {
               return Json::Object({{"host", HostName(host)}, {"link", HostLink(host)}});
             }));
  values.Set("retired_pages", range.Part());
}

void AddWholeFleet(const PageContext& context, Json& values) {
  const DecisionsInForce in_force(context);
  const StandingDecisions all = in_force.All();
  const PageRange range = Paginate(context.request, all.size(), kStandingInPage, "standing");
  values.Set("in_force", InForceValues(range.Of(all), context.now));
  values.Set("standing_pages", range.Part());
  values.Set("forms", FormValues(HostForms("the hosts that you name", {}, /*has_agent=*/true, {})));
  AddRetiredHosts(context, values);
}

}  // namespace

Page DecisionsPage(const PageContext& context) {
  const std::optional<Series> subject = DecidedSubject(context);
  const std::size_t most = ItemsToRead(context.request, kDecisionsInPage, "page");
  const std::vector<Action> actions = subject
                                          ? DecisionHistory(context.store, *subject).Latest(most)
                                          : NewestActions(context.store, most);
  const PageRange range = PaginateRead(context.request, actions.size(), kDecisionsInPage, "page");
  Json values = Json::Object({{"past", PastValues(range.Of(actions))}, {"pager", range.pager}});
  if (!subject) {
    AddWholeFleet(context, values);
  } else if (subject->id == 0) {
    values.Set("subject", subject->key.host);
    values.Set("subject_link", HostLink(subject->key.host));
  } else {
    values.Set("subject",
               fmt::format("{} on {}", Label(subject->key), HostName(subject->key.host)));
    values.Set("subject_link", SeriesLink(subject->id));
  }
  return {"Decisions", kDecisionsPage, values};
}

}  // namespace benchwatch::daemon
