#pragma once

// The dashboard's pages, and what they have in common.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/json/json.h"
#include "daemon/queries/queries.h"
#include "daemon/web/http.h"

namespace benchwatch::daemon {

// A URL names something that does not exist.
class NotFound : public InputError {
 public:
  using InputError::InputError;
};

// One request, and the snapshot of the store that answers it.
struct PageContext {
  const HttpRequest& request;
  Store& store;
  const Queries& queries;
  TimePoint now;
  Duration silent_after;
};

struct Page {
  std::string title;
  std::string_view content;  // A template, for `values`.
  Json values;
};

// Each throws InputError for a param that is wrong.
Page DecisionsPage(const PageContext& context);
Page FleetPage(const PageContext& context);
Page HostPage(const PageContext& context);
Page IncidentsPage(const PageContext& context);
Page IncidentPage(const PageContext& context, IncidentId id);
Page PeersPage(const PageContext& context);
Page SeriesPage(const PageContext& context, SeriesId id);
std::string SeriesCsv(const PageContext& context, SeriesId id);

// The series whose id is the param "series". Throws NotFound.
Series SeriesInParam(const PageContext& context);

// Whether the label of the series leaves out some of its params.
bool HasShortenedLabel(const SeriesKey& key);

// One row of a table of peers.
Json PeerRow(const Series& series, const std::optional<double>& median,
             const std::optional<double>& baseline, bool is_own);

// The report of one verdict, which needs no other file.
std::string VerdictDocument(const PageContext& context);
// Adds the open orders and the verdicts of `host`, for host.html. Returns whether there are any.
bool AddVerdicts(const PageContext& context, const std::string& host, Json& values);

// What every page shows around its content.
struct PageFrame {
  TimePoint now;
  bool signed_in = false;
  std::string store_problem;      // Empty if there is none.
  bool store_is_failing = false;  // Results and incidents may be missing because of that problem.
  std::string admin;              // Who may decide from this page. Empty if it is read-only.
  std::string form_token;         // For that admin's forms.
};

// The whole document, in answer to `request`.
std::string Render(const Page& page, const HttpRequest& request, const PageFrame& frame);

// The values for incident_cards.html.
Json IncidentCards(const PageContext& context, std::span<const IncidentId> ids);

// Sets "cards" to a page of the incidents, and "card_pages" to its pager.
void AddPagedCards(const PageContext& context, const std::vector<IncidentId>& ids, std::size_t size,
                   Json& values);

// The ids of the open incidents of `host`, or of all hosts.
std::vector<IncidentId> OpenIncidentIds(Store& store, const std::optional<std::string>& host);

// Which of `count` items are on the page that the request asks for, with `size` items a page.
struct PageRange {
  std::size_t first = 0;
  std::size_t end = 0;
  Json pager;  // Null if one page holds them all.

  // On a page with several lists, this is the value of a section around pager.html.
  [[nodiscard]] Json Part() const { return Json::Object({{"pager", pager}}); }

  template <typename Item>
  [[nodiscard]] std::span<const Item> Of(const std::vector<Item>& all) const {
    return std::span(all).subspan(first, end - first);
  }
};
// `name` is the param with the page's number. Any but "page" is also the id of the list's element.
PageRange Paginate(const HttpRequest& request, std::size_t count, std::size_t size,
                   const std::string& name = "page");

// For a list that is too slow to count: read its first ItemsToRead, and give PaginateRead how many
// there were.
std::size_t ItemsToRead(const HttpRequest& request, std::size_t size, const std::string& name);
PageRange PaginateRead(const HttpRequest& request, std::size_t count, std::size_t size,
                       const std::string& name);

// The param `name`, which must be one of `choices`. If it is absent, the first.
std::string Choice(const HttpRequest& request, const std::string& name,
                   const std::vector<std::string>& choices);

// One of a row of links that change `request`. It is current if it changes nothing.
Json OptionLink(const HttpRequest& request, const std::string& text, const TextMap& changes);

Json Tile(const std::string& title, const std::string& figure, const char* tone = "");
Json Facts(const TextMap& facts);

inline std::string HostLink(const std::string& host) { return Link("host", {{"name", host}}); }
inline std::string HostName(const std::string& host) { return host.empty() ? "(no host)" : host; }
inline std::string PeersLink(SeriesId id) { return "peers?series=" + std::to_string(id); }
inline std::string SeriesLink(SeriesId id) { return "series/" + std::to_string(id); }

// A result from before this time is stale, as in `benchwatch rank`, and says nothing of the
// present.
TimePoint StaleBefore(const PageContext& context);

// "12m ago", "in 3h".
std::string Ago(TimePoint time, TimePoint now);

}  // namespace benchwatch::daemon
