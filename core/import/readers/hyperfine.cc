#include "core/import/formats.h"
#include "core/import/parsing/json_values.h"

namespace benchwatch {

bool ReadHyperfine(const Json& json, Source& source) {
  const std::vector<Json> results = json["results"].Items();
  if (results.empty() || !Has(results.front(), "command")) return false;
  const std::size_t first = source.results().size();
  for (const Json& result : results) {
    Measurement& run = source.Add({.key = {.benchmark = result["command"].AsText(),
                                           .params = result["parameters"].AsTextMap()},
                                   .unit = "s",
                                   .samples = NumbersIn(result, "times", source)});
    if (run.samples.empty()) run.samples = {NumberIn(result, "median", source)};
    for (const std::string name : {"user", "system"}) {
      if (Has(result, name)) run.telemetry[name + "_seconds"] = result[name].AsNumber();
    }
    for (const std::string& code : result["exit_codes"].AsTexts()) {
      if (code == "0") continue;
      run.outcome = Outcome::kFailed;
      run.detail =
          code.empty() ? "a run was killed by a signal" : "a run exited with status " + code;
    }
  }
  source.NumberRepeatedNames(first);
  return true;
}

}  // namespace benchwatch
