#pragma once

// The only conversions between the model and the wire. The messages are merely declared here,
// because their headers are slow to compile.

#include "core/model/host.h"
#include "core/model/incident.h"
#include "core/model/measurement.h"
#include "core/model/token.h"
#include "core/model/views.h"
#include "core/wire/terms.h"

namespace benchwatch {
namespace v1 {
class Action;
class AgentIdentity;
class AgentReport;
class Change;
class ChannelState;
class CounterChange;
class ExportRequest;
class GetHistoryRequest;
class GetStatusResponse;
class Histories;
class Incident;
class ListIncidentsRequest;
class Measurement;
class Orders;
class Receipt;
class RunPlace;
class Series;
class SeriesFilter;
class Token;
class Welcome;
}  // namespace v1

void ToWire(const Action& action, v1::Action& out);
void ToWire(const AgentIdentity& identity, v1::AgentIdentity& out);
void ToWire(const AgentReport& report, v1::AgentReport& out);
void ToWire(const AgentTerms& terms, v1::Welcome& out);
void ToWire(const Change& change, v1::Change& out);
void ToWire(const ChannelState& channel, v1::ChannelState& out);
void ToWire(const CounterChange& change, v1::CounterChange& out);
void ToWire(const ExportQuery& query, v1::ExportRequest& out);
void ToWire(const Histories& histories, v1::Histories& out);
void ToWire(const HistoryQuery& query, v1::GetHistoryRequest& out);
void ToWire(const Incident& incident, v1::Incident& out);
void ToWire(const IncidentQuery& query, v1::ListIncidentsRequest& out);
void ToWire(const Measurement& measurement, v1::Measurement& out);
void ToWire(const Orders& orders, v1::Orders& out);
void ToWire(const Receipt& receipt, v1::Receipt& out);
void ToWire(const RunPlace& place, v1::RunPlace& out);
void ToWire(const Series& series, v1::Series& out);
void ToWire(const SeriesFilter& filter, v1::SeriesFilter& out);
void ToWire(const Status& status, v1::GetStatusResponse& out);
void ToWire(const Token& token, v1::Token& out);

Action FromWire(const v1::Action& in);
AgentIdentity FromWire(const v1::AgentIdentity& in);
AgentReport FromWire(const v1::AgentReport& in);
AgentTerms FromWire(const v1::Welcome& in);
Change FromWire(const v1::Change& in);
ChannelState FromWire(const v1::ChannelState& in);
CounterChange FromWire(const v1::CounterChange& in);
ExportQuery FromWire(const v1::ExportRequest& in);
Histories FromWire(const v1::Histories& in);
HistoryQuery FromWire(const v1::GetHistoryRequest& in);
Incident FromWire(const v1::Incident& in);
IncidentQuery FromWire(const v1::ListIncidentsRequest& in);
Measurement FromWire(const v1::Measurement& in);
Orders FromWire(const v1::Orders& in);
Receipt FromWire(const v1::Receipt& in);
RunPlace FromWire(const v1::RunPlace& in);
Series FromWire(const v1::Series& in);
SeriesFilter FromWire(const v1::SeriesFilter& in);
Status FromWire(const v1::GetStatusResponse& in);
Token FromWire(const v1::Token& in);

// For an optional field.
template <typename Value>
std::optional<Value> If(bool present, Value value) {
  return present ? std::optional(std::move(value)) : std::nullopt;
}

// The same for a repeated field.
template <typename Values, typename Repeated>
void ListToWire(const Values& values, Repeated& out) {
  for (const auto& value : values) ToWire(value, *out.Add());
}

template <typename Repeated>
auto ListFromWire(const Repeated& in) {
  std::vector<decltype(FromWire(*in.begin()))> values;
  values.reserve(in.size());
  for (const auto& message : in) values.push_back(FromWire(message));
  return values;
}

}  // namespace benchwatch
