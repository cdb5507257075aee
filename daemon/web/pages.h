#pragma once

// The dashboard's pages, and what they have in common.

#include <string>
#include <string_view>
#include <vector>

#include "core/json/json.h"
#include "daemon/watch/queries.h"
#include "daemon/web/http.h"

namespace benchwatch::daemon {

// A URL names something that does not exist.
class NotFound : public InputError {
 public:
  using InputError::InputError;
};

// One request, and the snapshot that answers it.
struct Visit {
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
Page FleetPage(const Visit& visit);
Page HostPage(const Visit& visit);
Page IncidentsPage(const Visit& visit);
Page IncidentPage(const Visit& visit, IncidentId id);
Page SeriesPage(const Visit& visit, SeriesId id);
std::string SeriesCsv(const Visit& visit, SeriesId id);

// What every page shows around its content.
struct PageFrame {
  TimePoint now;
  bool signed_in = false;
  std::string store_problem;      // Empty if there is none.
  bool store_is_failing = false;  // Results and incidents may be missing because of that problem.
};

// The whole document, in answer to `request`.
std::string Render(const Page& page, const HttpRequest& request, const PageFrame& frame);

// The values for incident_cards.html.
Json IncidentCards(const Visit& visit, const std::vector<IncidentId>& ids);

// The daemon's status without hosts, incidents and series, which are slow to read in full.
Status OwnStatus(const Queries& queries);

// The `page` param's share of `count` items, `size` at a time.
struct Slice {
  std::size_t first = 0;
  std::size_t end = 0;
  Json pager;  // Null if one page holds them all.
};
Slice SliceOf(const HttpRequest& request, std::size_t count, std::size_t size);

// The param `name`, which must be one of `choices`. If it is absent, the first.
std::string Choice(const HttpRequest& request, const std::string& name,
                   const std::vector<std::string>& choices);

// One of a row of links that change `request`. It is current if it changes nothing.
Json Switch(const HttpRequest& request, const std::string& text, const TextMap& changes);

Json Tile(const std::string& title, const std::string& figure, const char* tone = "");
Json Facts(const TextMap& facts);

std::string HostLink(const std::string& host);
std::string HostName(const std::string& host);
std::string SeriesLink(SeriesId id);
std::string IncidentLink(IncidentId id);

// "12m ago", "in 3h".
std::string Ago(TimePoint time, TimePoint now);

}  // namespace benchwatch::daemon
