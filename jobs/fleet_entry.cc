#include "jobs/fleet_entry.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/base/text.h"

namespace benchwatch::jobs {
namespace {

TextMap TableOfSettings(const Settings& table) {
  TextMap texts;
  for (const std::string& key : table.Keys()) {
    if (key == "host" || key == "labels") continue;
    std::string text = Join(table.List(key), ",");
    if (!text.empty()) texts[key] = std::move(text);
  }
  return texts;
}

}  // namespace

JobEntry ReadFleetEntry(const Settings& table, const Timing& defaults, const JobKinds& kinds,
                        std::vector<std::string> other_keys) {
  const auto kind = std::ranges::find(kinds, table.Text("kind").value_or(""), &JobKind::name);
  if (kind != kinds.end()) {
    if (kind->check_for_fleet == nullptr) {
      throw table.Mistake(
          "kind", NotForFleet(fmt::format("a {} job needs a program or a path", kind->name)));
    }
    kind->check_for_fleet(table);
  }
  return ReadJobEntry(table, defaults, kinds, std::move(other_keys));
}

FleetSuite ReadFleetSuite(const Settings& file, const JobKinds& kinds) {
  const Timing defaults = ReadSchedule(file.Table("schedule"));
  FleetSuite suite{.schedule = file.Table("schedule").Texts()};
  std::map<std::string, std::set<std::string>> names_by_selector;
  for (const Settings& table : file.Tables("job")) {
    if (suite.jobs.size() == FleetSuite::kMostJobs) {
      throw table.Mistake("kind",
                          {fmt::format("the fleet may have up to {} jobs", FleetSuite::kMostJobs),
                           "let one table select several hosts or labels"});
    }
    const JobEntry entry = ReadFleetEntry(table, defaults, kinds, {"host", "labels"});
    Selector selector = ReadSelector(table);
    selector.model.clear();  // The job keeps that key, and applies it to each GPU.
    ClaimName(entry, table, names_by_selector[ToString(selector)]);
    suite.jobs.push_back({std::move(selector), TableOfSettings(table)});
  }
  return suite;
}

Settings SettingsOfTable(const TextMap& table) {
  Settings settings;
  for (const auto& [key, value] : table) settings.Set(key, value);
  return settings;
}

std::string DescribeFleetSuite(const FleetSuite& suite, const JobKinds& kinds) {
  if (suite.empty()) return "";
  const Timing defaults = ReadSchedule(SettingsOfTable(suite.schedule));
  std::string text;
  for (const auto& [selector, settings] : suite.jobs) {
    text +=
        fmt::format("for {}, {}\n", selector.empty() ? "the fleet" : Printable(ToString(selector)),
                    DescribeEntry(ReadFleetEntry(SettingsOfTable(settings), defaults, kinds)));
  }
  const auto is_for_all = [](const FleetJob& job) { return job.selector.empty(); };
  if (suite.schedule.empty() || std::ranges::any_of(suite.jobs, is_for_all)) return text;
  for (const JobEntry& entry : DefaultEntries(defaults)) {
    text += fmt::format("for hosts that no job selects, {}\n", DescribeEntry(entry));
  }
  return text;
}

}  // namespace benchwatch::jobs
