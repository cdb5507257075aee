#include "jobs/distance/kind.h"

#include <fmt/core.h>

#include <limits>

#include "core/base/text.h"
#include "jobs/distance/fst_collection.h"

namespace benchwatch::jobs::distance {
namespace {

// Raise this whenever the work or its timing changes: results then start a new series.
constexpr const char* kMethod = "1";

// A line for each machine: its name, its path and any reason to skip it, between tabs.
std::string ListMachines(const std::string& path, std::int64_t most_arcs) {
  std::string list;
  for (const FstEntry& entry : ListFsts(path)) {
    const bool cyclic_log =
        Lower(entry.Column("cyclic")) == "y" && Lower(entry.Column("arc type")).starts_with("log");
    list += fmt::format("{}\t{}\t{}\n", entry.name, entry.path,
                        SkipReason(ParseInteger(entry.Column("# of states")),
                                   ParseInteger(entry.Column("# of arcs")), cyclic_log, most_arcs));
  }
  return list;
}

}  // namespace

std::vector<std::string> DistanceVariants(bool on_gpu) {
  if (on_gpu) return {"gpufst", "gpufst_acyclic"};
  return {kReferenceVariant, "cpufst", "cpufst_acyclic"};
}

std::string SkipReason(std::optional<std::int64_t> states, std::optional<std::int64_t> arcs,
                       bool cyclic_log, std::int64_t most_arcs) {
  if (states == 0) return "it has no states";
  if (arcs > most_arcs) return fmt::format("it has {} arcs, and max_arcs is {}", *arcs, most_arcs);
  return cyclic_log ? "it is cyclic in the log semiring, where distances are infinite series" : "";
}

JobKind Kind() {
  return {.name = "shortest-distance",
          .summary = "Measure OpenFst's shortest distance, and our verified variants of it",
          .examples = {"grammar.fst", "machines/ --summary distances.csv"},
          .keys = WithSamplingKeys(
              {{.name = "path",
                .value = "PATH",
                .help = "An OpenFst file, or a folder with fstinfo.csv tables or .fst files",
                .is_argument = true},
               {"max_arcs", "N", "Larger machines are skipped (100000)"}}),
          .output_keys = {{"summary", "FILE", "Also write a CSV row for each machine"}},
          .read = ReadSpec<DistanceSpec>};
}

DistanceSpec::DistanceSpec(const Settings& settings, std::string& snapshot)
    : sampling(ReadSampling(
          settings, {.warmups = 1, .iterations = 100, .duration = std::chrono::seconds(4)})),
      most_arcs(settings.Integer("max_arcs", 1, std::numeric_limits<int>::max()).value_or(100'000)),
      path(settings.RequiredText("path", "/data/machines")) {
  if (snapshot.empty()) snapshot = ListMachines(path, most_arcs);
  for (const std::string& line : Split(snapshot, "\n")) {
    std::vector<std::string> fields = Split(line, "\t");
    fields.resize(3);
    machines.push_back({fields[0], fields[1], fields[2]});
  }
}

std::vector<Step> DistanceSpec::Steps(const Site& site) const {
  std::vector<Step> steps;
  for (const Machine& machine : machines) {
    Step& step = steps.emplace_back();
    for (const std::string& variant : DistanceVariants(site.device.is_gpu())) {
      TextMap params{{"method", kMethod}, {"machine", machine.name}, {"variant", variant}};
      AddSamplingParams(sampling, params);
      step.results.push_back(
          {.key = {.benchmark = "shortest-distance", .params = params, .device = site.device.id},
           .unit = "ns",
           .better = Better::kLower});
    }
  }
  return steps;
}

}  // namespace benchwatch::jobs::distance
