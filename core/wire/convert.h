#pragma once

// The only conversions between the model and the wire. The messages are merely declared here,
// because their headers are slow to compile.

#include "core/model/host.h"
#include "core/model/incident.h"
#include "core/model/measurement.h"
#include "core/model/views.h"
#include "core/wire/terms.h"

namespace benchwatch {
namespace v1 {
class AgentIdentity;
class AgentReport;
class GetHistoryRequest;
class GetStatusResponse;
class Histories;
class Incident;
class ListIncidentsRequest;
class Measurement;
class Receipt;
class SeriesFilter;
class Welcome;
}  // namespace v1

void ToWire(const AgentIdentity& identity, v1::AgentIdentity& out);
void ToWire(const AgentReport& report, v1::AgentReport& out);
void ToWire(const AgentTerms& terms, v1::Welcome& out);
void ToWire(const Histories& histories, v1::Histories& out);
void ToWire(const HistoryQuery& query, v1::GetHistoryRequest& out);
void ToWire(const Incident& incident, v1::Incident& out);
void ToWire(const IncidentQuery& query, v1::ListIncidentsRequest& out);
void ToWire(const Measurement& measurement, v1::Measurement& out);
void ToWire(const Receipt& receipt, v1::Receipt& out);
void ToWire(const SeriesFilter& filter, v1::SeriesFilter& out);
void ToWire(const Status& status, v1::GetStatusResponse& out);

AgentIdentity FromWire(const v1::AgentIdentity& in);
AgentReport FromWire(const v1::AgentReport& in);
AgentTerms FromWire(const v1::Welcome& in);
Histories FromWire(const v1::Histories& in);
HistoryQuery FromWire(const v1::GetHistoryRequest& in);
Incident FromWire(const v1::Incident& in);
IncidentQuery FromWire(const v1::ListIncidentsRequest& in);
Measurement FromWire(const v1::Measurement& in);
Receipt FromWire(const v1::Receipt& in);
SeriesFilter FromWire(const v1::SeriesFilter& in);
Status FromWire(const v1::GetStatusResponse& in);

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
