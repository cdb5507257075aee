// The JSON that nccl-tests writes with -J.

#include <algorithm>
#include <set>

#include "core/import/formats.h"
#include "core/import/parsing/json_values.h"
#include "core/import/readers/nccl_run.h"

namespace benchwatch {
namespace {

// The program writes true and false as text.
bool Is(const Json& value, std::string_view truth) { return value.AsText() == truth; }

std::int64_t CountIn(const Json& value, double least) {
  constexpr double kMost = 1e6;
  return static_cast<std::int64_t>(std::clamp(value.AsNumber(), least, kMost));
}

// The list of devices has only the first rank of each process.
void ReadDevices(const Json& config, NcclSetup& setup) {
  const std::int64_t per_process = CountIn(config["nthreads"], 1) * CountIn(config["ngpus"], 1);
  std::set<std::string> groups;
  for (const Json& device : config["devices"].Items()) {
    if (setup.hosts.empty()) setup.gpu = Trim(device["device_info"].AsText());
    setup.hosts.push_back(device["hostname"].AsText());
    setup.ranks =
        std::max(setup.ranks, (CountIn(device["rank"], 0) / per_process + 1) * per_process);
    groups.insert(device["group"].AsText());
  }
  setup.groups = groups.size();
}

NcclSetup ReadSetup(const Json& json, const Source& source) {
  const Json config = json["config"];
  const std::vector<std::string> arguments = json["args"].AsTexts();
  NcclSetup setup{.collective = arguments.empty() ? "" : CollectiveName(arguments.front()),
                  .uses_graphs = CountIn(config["graph"], 0) > 0,
                  .is_blocking = Is(config["blocking_collectives"], "true"),
                  .aggregated_iterations = CountIn(config["aggregated_iterations"], 1)};
  // The start is in local time and has no zone, so a time that the user gives is better.
  if (!source.settings().time) setup.time = TimeIn(json, "start_time", source);
  ReadDevices(config, setup);
  return setup;
}

NcclTiming ReadTiming(const Json& row, const std::string& place, const Source& source) {
  const Json figures = row[place];
  NcclTiming timing{.in_place = place == "in_place", .is_cpu_time = Has(figures, "cpu_time")};
  for (const char* name : {"size", "type", "redop", "root"}) {
    timing.params[name] = Trim(row[name].AsText());
  }
  const Json time = figures[timing.is_cpu_time ? "cpu_time" : "time"];
  if (time.type() == Json::Type::kNumber) timing.microseconds = time.AsNumber();
  for (const auto& [theirs, ours] : {std::pair{"alg_bw", "algbw"}, {"bus_bw", "busbw"}}) {
    if (figures[theirs].type() == Json::Type::kNumber) {
      timing.rates[ours] = figures[theirs].AsNumber();
    }
  }
  timing.wrong = DescribeWrongElements(figures["nwrong"].AsText(), source);
  return timing;
}

void ReadVerdicts(const Json& json, NcclRun& run) {
  if (!Has(json, "out_of_bounds")) return run.AddCrash(Join(json["errors"].AsTexts(), "; "));
  const Json bounds = json["out_of_bounds"];
  if (Is(bounds["okay"], "false") || bounds["count"].AsNumber() > 0) {
    run.MarkWrong("the run found values out of bounds");
  }
  // Some releases misspell "bandwidth" in both of these names.
  for (const char* word : {"bandwidth", "bandwith"}) {
    const Json average = json[std::string("average_bus_") + word];
    if (Is(average["okay"], "true") || Is(average["okay"], "false")) {
      run.AddLimitCheck(average["bandwidth"].AsNumber() + average["bandwith"].AsNumber(),
                        Is(average["okay"], "true"));
    }
  }
}

}  // namespace

bool ReadNcclTestsJson(const Json& json, Source& source) {
  if (!Has(json, "args") || !(Has(json, "nccl_version") || Has(json, "out_of_bounds")))
    return false;
  source.SetEnvironment("nccl", NcclVersion(json["nccl_version"].AsText()));
  NcclRun run(source);
  run.setup() = ReadSetup(json, source);
  for (const Json& row : json["results"].Items()) {
    if (!Has(row, "out_of_place") && !Has(row, "in_place")) {
      source.LeaveOut("the size " + Quote(row["size"].AsText()) + " has no time");
    }
    for (const char* place : {"out_of_place", "in_place"}) {
      if (Has(row, place)) source.TryRow([&] { run.Add(ReadTiming(row, place, source)); });
    }
  }
  ReadVerdicts(json, run);
  return true;
}

}  // namespace benchwatch
