#include "core/import/formats.h"
#include "core/import/parsing/json_values.h"
#include "core/json/measurement_json.h"

namespace benchwatch {
namespace {

bool IsResult(const Json& json) { return Has(json, "benchmark") || Has(json, "samples"); }

void ReadOne(Json json, Source& source) {
  const std::optional<TimePoint> time = TimeIn(json, "time", source);
  if (time) json.Set("time", Json());
  source.Add(MeasurementFromJson(json, source.Place())).time = time;
}

}  // namespace

bool ReadResultLine(const Json& json, Source& source) {
  const std::vector<Json> items =
      json.type() == Json::Type::kArray ? json.Items() : std::vector{json};
  if (items.empty() || !(IsResult(items.front()) || IsNamedAsLines(source))) return false;
  for (const Json& item : items) ReadOne(item, source);
  return true;
}

}  // namespace benchwatch
