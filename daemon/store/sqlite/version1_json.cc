// Reads the changes, findings, actions and hosts' reports that schema version 1 kept as JSON.

#include <fmt/core.h>
#include <google/protobuf/util/json_util.h>

#include <set>

#include "benchwatch/v1/host.pb.h"
#include "benchwatch/v1/incident.pb.h"
#include "core/base/time_text.h"
#include "core/convert/convert.h"
#include "core/json/json.h"
#include "daemon/store/encoding/messages.h"
#include "daemon/store/sqlite/schema.h"

namespace benchwatch::daemon {
namespace {

// Version 1 used the names of the benchwatch.v1 fields, but wrote times as text and NaN as null.
Json AsProtobufJson(const Json& json) {
  static const std::set<std::string> time_fields{"time",    "detected_time", "closed",
                                                 "expires", "last_run",      "next_run"};
  if (json.type() == Json::Type::kArray) return Json::Array(json.Items(), AsProtobufJson);
  if (json.type() != Json::Type::kObject) return json;
  Json object = Json::Object({});
  for (const auto& [name, value] : json.Members()) {
    if (time_fields.contains(name)) {
      if (const auto time = ParseTime(value.AsText())) object.Set(name, ToMicros(*time));
    } else if (name == "p_value" && value.type() == Json::Type::kNull) {
      object.Set(name, "NaN");
    } else {
      object.Set(name, name == "labels" ? value : AsProtobufJson(value));
    }
  }
  return object;
}

template <typename Value, typename Message>
Value Read(const Json& json) {
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  Message message;
  const auto status =
      google::protobuf::util::JsonStringToMessage(AsProtobufJson(json).Dump(), &message, options);
  if (!status.ok()) throw InputError({status.ToString()});
  return FromMessage<Value>(message);
}

Finding ReadFinding(const Json& json) {
  auto finding = Read<Finding, v1::Finding>(json);
  finding.run_spacing = Duration(json["run_spacing"].AsInteger());
  if (const Json calm = json["calm_since"]; calm.type() != Json::Type::kNull) {
    finding.calm_since = calm.AsInteger();
  }
  finding.began = finding.since();
  return finding;
}

template <typename Value>
void Convert(SqlDatabase& database, const char* table, Value (*read)(const Json&)) {
  const std::string select = fmt::format("SELECT message FROM {} WHERE rowid = ?", table);
  const std::string update = fmt::format("UPDATE {} SET message = ? WHERE rowid = ?", table);
  for (const std::int64_t row : database.Integers(fmt::format("SELECT rowid FROM {}", table))) {
    try {
      const Value value = read(Json::Parse(database.Text(select, row), table));
      database.Execute(update, Blob{Encode(value)}, row);
      if constexpr (std::is_same_v<Value, Finding>) {
        database.Execute("UPDATE findings SET worst_loss = ? WHERE rowid = ?", WorstLoss(value),
                         row);
      }
    } catch (const InputError& error) {
      throw StoreError({fmt::format("row {} of the table {} cannot be upgraded: {}", row, table,
                                    error.problem().cause),
                        "restore a backup with `benchwatchd --restore FILE`; nothing was changed"});
    }
  }
}

}  // namespace

void ConvertVersion1Json(SqlDatabase& database, std::int64_t version) {
  if (version != 2) return;
  Convert(database, "changes", Read<Change, v1::Change>);
  Convert(database, "findings", ReadFinding);
  Convert(database, "actions", Read<Action, v1::Action>);
  Convert(database, "hosts", Read<AgentReport, v1::AgentReport>);
}

}  // namespace benchwatch::daemon
