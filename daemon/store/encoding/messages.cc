#include "daemon/store/encoding/messages.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "benchwatch/internal/storage.pb.h"
#include "benchwatch/v1/host.pb.h"
#include "benchwatch/v1/verdict.pb.h"
#include "core/base/text.h"
#include "core/convert/mapping.h"
#include "core/convert/repair_strings.h"
#include "core/json/json.h"
#include "core/sql/sql_database.h"

namespace benchwatch {

// The fields that clients see are listed in core/convert/incident.cc.
BENCHWATCH_MAPPING(Finding, internal::StoredFinding) {
  if constexpr (mapping::kWrites<decltype(message)>) {
    ToMessage(value, *message.mutable_public_fields());
    message.mutable_public_fields()->clear_series();
  } else {
    FromMessage(message.public_fields(), value);
  }
  FIELD(run_spacing);
  FIELD(calm_since);
  FIELD(began);
  FIELD(evidence_until);
}

BENCHWATCH_MAPPING(IncidentFinding, internal::CheckpointFindings::Entry) {
  FIELD(kind);
  FIELD(finding);
}

namespace daemon {
namespace {

namespace protobuf = google::protobuf;

// Writing JSON replaces the stray bytes.
std::string WithoutStrayBytes(std::string text) {
  if (IsUtf8(text)) return text;
  return Json::ParseOwn(Json(text).Dump()).AsText();
}

// Equal messages give equal bytes, so the database need not write an unchanged page again.
std::string Serialize(const protobuf::Message& message) {
  std::string bytes;
  {
    protobuf::io::StringOutputStream sink(&bytes);
    protobuf::io::CodedOutputStream stream(&sink);
    stream.SetSerializationDeterministic(true);
    message.SerializeToCodedStream(&stream);
  }
  return bytes;
}

template <typename Message, typename Value>
std::string EncodeAs(const Value& value) {
  Message message;
  ToMessage(value, message);
  RepairStrings(message, WithoutStrayBytes);
  return Serialize(message);
}

void ParseInto(protobuf::Message& message, std::string_view bytes) {
  if (message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return;
  throw StoreError({"a stored " + message.GetTypeName() + " cannot be read",
                    "restore a backup with `benchwatchd --restore FILE`"});
}

template <typename Message>
Message Parse(std::string_view bytes) {
  Message message;
  ParseInto(message, bytes);
  return message;
}

}  // namespace

std::string Encode(const Action& action) { return EncodeAs<v1::Action>(action); }
std::string Encode(const BisectOrder& order) { return EncodeAs<v1::BisectOrder>(order); }
std::string Encode(const Bisection& bisection) { return EncodeAs<v1::Bisection>(bisection); }
std::string Encode(const Change& change) { return EncodeAs<v1::Change>(change); }
std::string Encode(const CheckOrder& order) { return EncodeAs<v1::CheckOrder>(order); }
std::string Encode(const HostVerdict& verdict) { return EncodeAs<v1::HostVerdict>(verdict); }
std::string Encode(const Finding& finding) { return EncodeAs<internal::StoredFinding>(finding); }

// A report arrives as this same message, so its strings need no repair.
std::string Encode(const AgentReport& report) {
  v1::AgentReport message;
  ToMessage(report, message);
  message.clear_time();
  return Serialize(message);
}

std::string Encode(const std::vector<IncidentFinding>& findings,
                   const std::vector<Change>& changes) {
  if (findings.empty() && changes.empty()) return "";
  internal::CheckpointFindings message;
  ToMessages(findings, *message.mutable_findings());
  ToMessages(changes, *message.mutable_changes());
  RepairStrings(message, WithoutStrayBytes);
  return Serialize(message);
}

Action DecodeAction(std::string_view bytes) {
  return FromMessage<Action>(Parse<v1::Action>(bytes));
}
BisectOrder DecodeBisectOrder(std::string_view bytes) {
  return FromMessage<BisectOrder>(Parse<v1::BisectOrder>(bytes));
}
Bisection DecodeBisection(std::string_view bytes) {
  return FromMessage<Bisection>(Parse<v1::Bisection>(bytes));
}
Change DecodeChange(std::string_view bytes) {
  return FromMessage<Change>(Parse<v1::Change>(bytes));
}
CheckOrder DecodeCheckOrder(std::string_view bytes) {
  return FromMessage<CheckOrder>(Parse<v1::CheckOrder>(bytes));
}
HostVerdict DecodeVerdict(std::string_view bytes) {
  return FromMessage<HostVerdict>(Parse<v1::HostVerdict>(bytes));
}
Finding DecodeFinding(std::string_view bytes) {
  return FromMessage<Finding>(Parse<internal::StoredFinding>(bytes));
}
AgentReport DecodeReport(std::string_view bytes) {
  return FromMessage<AgentReport>(Parse<v1::AgentReport>(bytes));
}

std::vector<AgentReport> DecodeReportsWithDeferredJobs(const std::vector<std::string>& encoded) {
  std::vector<AgentReport> reports;
  reports.reserve(encoded.size());
  v1::AgentReport message;  // It keeps the memory of its jobs for the next report.
  for (const std::string& bytes : encoded) {
    ParseInto(message, bytes);
    auto& jobs = *message.mutable_jobs();
    int kept = 0;
    for (int i = 0; i < jobs.size(); ++i) {
      if (!jobs.Get(i).deferred().empty()) jobs.SwapElements(i, kept++);
    }
    while (jobs.size() > kept) jobs.RemoveLast();
    reports.push_back(FromMessage<AgentReport>(message));
  }
  return reports;
}

std::pair<std::vector<IncidentFinding>, std::vector<Change>> DecodeFindingsAndChanges(
    std::string_view bytes) {
  const auto message = Parse<internal::CheckpointFindings>(bytes);
  return {FromMessages<IncidentFinding>(message.findings()),
          FromMessages<Change>(message.changes())};
}

}  // namespace daemon
}  // namespace benchwatch
