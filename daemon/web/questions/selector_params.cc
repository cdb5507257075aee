#include "daemon/web/questions/selector_params.h"

#include <set>
#include <string>
#include <vector>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "daemon/store/overview/report_queries.h"
#include "daemon/web/run_range.h"

namespace benchwatch::daemon {
namespace {

// A space within a label's value is kept, unless a name and "=" follow it.
std::vector<std::string> SplitLabels(const std::string& text) {
  std::vector<std::string> labels;
  for (const std::string& word : Split(text, " ")) {
    const bool is_new = labels.empty() || (word.find('=') != std::string::npos &&
                                           labels.back().find('=') != std::string::npos);
    if (is_new) {
      labels.push_back(word);
    } else {
      labels.back() += " " + word;
    }
  }
  return labels;
}

Settings ParamsAsSettings(const HttpRequest& request) {
  Settings settings;
  for (const char* name : {"host", "model", "since", "until"}) {
    std::string value(Trim(request.Param(name)));
    if (std::string_view(name) == "until" && IsWholeDay(value)) {
      value = FormatTime(*ParseTime(value) + std::chrono::days(1));
    }
    if (!value.empty()) settings.Add({.key = name, .place = name, .values = {value}});
  }
  settings.Add({.key = "label",
                .place = "label",
                .shape = Settings::Shape::kList,
                .values = SplitLabels(request.Param("label"))});
  return settings;
}

}  // namespace

Selector SelectorOf(const HttpRequest& request) { return ReadSelector(ParamsAsSettings(request)); }

Period PeriodOf(const HttpRequest& request, TimePoint now) {
  return ReadPeriod(ParamsAsSettings(request), now);
}

Json AskedValues(const HttpRequest& request) {
  Json asked = Json::Object({{"label", request.Param("label")}});
  for (const char* name : {"host", "model", "benchmark", "group", "since", "until"}) {
    asked.Set(name, request.Param(name));
  }
  return asked;
}

std::string KeepSelectedIncidents(const PageContext& context, bool only_open,
                                  std::vector<IncidentId>& ids) {
  const Selector selector = SelectorOf(context.request);
  const Period period = PeriodOf(context.request, context.now);
  std::vector<std::string> words{
      ToString(selector), period.since ? "since " + FormatSeconds(*period.since) + " UTC" : "",
      period.until ? "before " + FormatSeconds(*period.until) + " UTC" : ""};
  std::erase(words, "");
  if (words.empty()) return "";
  Selection selection = context.store.Open<SelectionQueries>().Select(selector);
  std::set<IncidentId> selected;
  for (const IncidentTimes& incident : context.store.Open<ReportQueries>().Incidents(
           period.since.value_or(TimePoint::min()), period.until.value_or(TimePoint::max()),
           selection)) {
    if (!only_open || !incident.closed) selected.insert(incident.id);
  }
  std::erase_if(ids, [&selected](IncidentId id) { return !selected.contains(id); });
  return Join(words, ", ");
}

}  // namespace benchwatch::daemon
