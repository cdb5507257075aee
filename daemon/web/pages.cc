#include "daemon/web/pages.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/model/wording/series_names.h"
#include "core/os/environment.h"
#include "core/report/html/page.h"
#include "daemon/store/overview/incident_queries.h"
#include "daemon_web_assets.h"

namespace benchwatch::daemon {
namespace {

constexpr std::string_view kOptionLink =
    R"(<a href="{{link}}"{{#current}} aria-current="true"{{/current}}>{{text}}</a>)";
constexpr std::string_view kFacts = "<div><dt>{{name}}</dt><dd>{{value}}</dd></div>";
constexpr std::string_view kPager =
    R"({{#pager}}<p class="pager">{{#previous}}<a href="{{.}}{{anchor}}">Previous</a>{{/previous}})"
    R"(<span>{{place}}</span>{{#next}}<a href="{{.}}{{anchor}}">Next</a>{{/next}}</p>{{/pager}})";

std::size_t AskedPage(const HttpRequest& request, const std::string& name) {
  constexpr std::int64_t kLastPage = 1'000'000;
  const std::string asked = request.Param(name);
  const std::int64_t number = asked.empty() ? 1 : ParseInteger(asked).value_or(0);
  if (number >= 1) return static_cast<std::size_t>(std::min(number, kLastPage));
  throw InputError(name, {fmt::format("\"{}\" is not a page", asked), "count from 1"});
}

}  // namespace

std::string Render(const Page& page, const HttpRequest& request, const PageFrame& frame) {
  // Links are relative, so that a proxy can put the dashboard under any path.
  std::string root = "./";
  for (const char letter : request.path) root += letter == '/' ? "../" : "";
  Json values = page.values;
  values.Set("root", root);
  // The params of a posted form may hold a token.
  const std::string here = request.is_post ? "./" : LinkWithChanges(request, {});
  values.Set("here", here);
  values.Set("sign_in_link", Link("sign-in", {{"next", here}}));
  values.Set("admin", frame.admin);
  values.Set("form_token", frame.form_token);
  values.Set("at_decisions", request.path == "decisions");
  values.Set("page_title", page.title);
  values.Set("at_fleet", request.path.empty());
  values.Set("at_incidents", request.path == "incidents");
  values.Set("at_fabric", request.path == "fabric");
  values.Set("at_rank", request.path == "rank");
  values.Set("at_compare", request.path == "compare");
  values.Set("updated", FormatSeconds(frame.now));
  values.Set("release", Version());
  values.Set("signed_in", frame.signed_in);
  values.Set("store_problem", frame.store_problem);
  values.Set("store_is_failing", frame.store_is_failing);
  return RenderTemplate(kLayout, values,
                        {{"content", page.content},
                         {"branch", kBranchPart},
                         {"commit", kCommitPart},
                         {"commit_range", kCommitRangePart},
                         {"counters", kCountersPart},
                         {"fact", kFacts},
                         {"forms", kFormsPart},
                         {"history", kHistoryPart},
                         {"in_force", kInForcePart},
                         {"incident_cards", kIncidentCards},
                         {"links", kLinks},
                         {"pager", kPager},
                         {"recent", kRecentPart},
                         {"selectors", kSelectorsPart},
                         {"switch", kOptionLink}});
}

bool HasShortenedLabel(const SeriesKey& key) {
  return Label(key).find(" params #") != std::string::npos;
}

Series SeriesInParam(const PageContext& context) {
  const std::string text = context.request.Param("series");
  if (const SeriesId id = ParseInteger(text).value_or(0); id > 0) {
    const auto found = context.store.series().List({.id = id}, 1, /*retired_too=*/true);
    if (!found.empty()) return found.front();
  }
  throw NotFound({fmt::format("there is no series \"{}\"", text), "choose one on the fleet page"});
}

std::vector<IncidentId> OpenIncidentIds(Store& store, const std::optional<std::string>& host) {
  return Collect(store.Open<IncidentQueries>().Open(host), &OpenIncident::id);
}

void AddPagedCards(const PageContext& context, const std::vector<IncidentId>& ids, std::size_t size,
                   Json& values) {
  const PageRange range = Paginate(context.request, ids.size(), size, "incidents");
  values.Set("cards", IncidentCards(context, range.Of(ids)));
  values.Set("card_pages", range.Part());
}

PageRange Paginate(const HttpRequest& request, std::size_t count, std::size_t size,
                   const std::string& name) {
  const std::size_t pages = std::max<std::size_t>(1, (count + size - 1) / size);
  // A list can shrink between two refreshes.
  const std::size_t page = std::min(AskedPage(request, name), pages);
  PageRange range{(page - 1) * size, std::min(count, page * size)};
  if (pages == 1) return range;
  const auto link = [&](std::size_t to) {
    return to < 1 || to > pages ? "" : LinkWithChanges(request, {{name, std::to_string(to)}});
  };
  range.pager = Json::Object({{"place", fmt::format("Page {} of {}", page, pages)},
                              {"previous", link(page - 1)},
                              {"next", link(page + 1)}});
  if (name != "page") range.pager.Set("anchor", "#" + name);
  return range;
}

std::size_t ItemsToRead(const HttpRequest& request, std::size_t size, const std::string& name) {
  return AskedPage(request, name) * size + 1;
}

PageRange PaginateRead(const HttpRequest& request, std::size_t count, std::size_t size,
                       const std::string& name) {
  PageRange range = Paginate(request, count, size, name);
  if (range.end < count) range.pager.Set("place", fmt::format("Page {}", range.first / size + 1));
  return range;
}

std::string Choice(const HttpRequest& request, const std::string& name,
                   const std::vector<std::string>& choices) {
  std::string value = request.Param(name);
  if (value.empty()) return choices.front();
  if (std::ranges::find(choices, value) == choices.end()) {
    throw InputError(name, {fmt::format("\"{}\" is not known", value), Suggest(value, choices)});
  }
  return value;
}

Json OptionLink(const HttpRequest& request, const std::string& text, const TextMap& changes) {
  const std::string link = LinkWithChanges(request, changes);
  return Json::Object(
      {{"text", text}, {"link", link}, {"current", link == LinkWithChanges(request, {})}});
}

Json Tile(const std::string& title, const std::string& figure, const char* tone) {
  return Json::Object({{"title", title}, {"count", figure}, {"tone", tone}});
}

Json Facts(const TextMap& facts) {
  return Json::Array(facts, [](const auto& fact) {
    return Json::Object({{"name", fact.first}, {"value", fact.second}});
  });
}

TimePoint StaleBefore(const PageContext& context) {
  return context.now - context.queries.settings().unmeasured_after;
}

std::string Ago(TimePoint time, TimePoint now) {
  if (std::chrono::abs(time - now) < std::chrono::seconds(1)) return "now";
  return time > now ? "in " + FormatRoughly(time - now) : FormatRoughly(now - time) + " ago";
}

}  // namespace benchwatch::daemon
