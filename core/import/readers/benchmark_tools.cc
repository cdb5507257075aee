// Julia's BenchmarkTools.jl.

#include "core/import/formats.h"
#include "core/import/parsing/json_values.h"

namespace benchwatch {
namespace {

// `value` is [type, fields], and `path` the keys of the groups around it.
void ReadValue(const Json& value, const std::string& path, const TextMap& versions,
               Source& source) {
  const std::vector<Json> parts = value.Items();
  if (parts.size() != 2)
    throw source.Damaged(Quote(value.Dump()) + " is not a type and its fields");
  if (path.size() > kLongestName)
    throw source.Mistake({"the name " + Quote(path) + " is too long", "shorten it"});
  const std::string type = parts[0].AsText();
  const Json& fields = parts[1];
  if (type.ends_with("BenchmarkGroup")) {
    for (const auto& [key, inner] : fields["data"].Members()) {
      ReadValue(inner, path.empty() ? key : Join({path, key}, "/"), versions, source);
    }
    return;
  }
  if (!type.ends_with("Trial") && !type.ends_with("TrialEstimate")) {
    source.Warn({Quote(path) + " is left out: a " + Quote(type) + " is no measurement",
                 "save a Trial or a TrialEstimate"});
    return;
  }
  Measurement& run =
      source.Add({.key = {.benchmark = path.empty() ? source.DefaultBenchmark() : path},
                  .unit = "ns",
                  .samples = NumbersIn(fields, "times", source),
                  .environment = versions});
  if (Has(fields, "time")) run.samples = {NumberIn(fields, "time", source)};
  for (const char* name : {"memory", "allocs"}) {
    if (Has(fields, name)) run.counters[name] = fields[name].AsNumber();
  }
  if (run.samples.empty()) {
    run.outcome = Outcome::kFailed;
    run.detail = "the trial has no finite time";
  }
}

}  // namespace

bool ReadBenchmarkTools(const Json& json, Source& source) {
  const std::vector<Json> parts = json.Items();
  if (parts.size() != 2 || !Has(parts[0], "Julia")) return false;
  const TextMap versions = parts[0].AsTextMap();
  const std::size_t first = source.results().size();
  for (const Json& value : parts[1].Items()) ReadValue(value, "", versions, source);
  source.NumberRepeatedNames(first);
  return true;
}

}  // namespace benchwatch
