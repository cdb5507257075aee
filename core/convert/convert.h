#pragma once

// Conversions between the model and the messages of benchwatch.v1. mapping.h says how to add one.

#include "core/model/agent_terms.h"
#include "core/model/hardware/hardware.h"
#include "core/model/host.h"
#include "core/model/import_record.h"
#include "core/model/incident.h"
#include "core/model/measurement.h"
#include "core/model/token.h"
#include "core/model/verdict.h"
#include "core/model/views.h"

// The message is only declared here, because its header is slow to compile.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names of types.
#define BENCHWATCH_DECLARE_MAPPING(Value, Message)          \
  namespace v1 {                                            \
  class Message;                                            \
  }                                                         \
  void ToMessage(const Value& value, v1::Message& message); \
  void FromMessage(const v1::Message& message, Value& value)
// NOLINTEND(bugprone-macro-parentheses)

namespace benchwatch {

BENCHWATCH_DECLARE_MAPPING(Action, Action);
BENCHWATCH_DECLARE_MAPPING(AgentIdentity, AgentIdentity);
BENCHWATCH_DECLARE_MAPPING(AgentReport, AgentReport);
BENCHWATCH_DECLARE_MAPPING(AgentTerms, Welcome);
BENCHWATCH_DECLARE_MAPPING(BisectOrder, BisectOrder);
BENCHWATCH_DECLARE_MAPPING(Bisection, Bisection);
BENCHWATCH_DECLARE_MAPPING(Change, Change);
BENCHWATCH_DECLARE_MAPPING(ChannelState, ChannelState);
BENCHWATCH_DECLARE_MAPPING(CheckOrder, CheckOrder);
BENCHWATCH_DECLARE_MAPPING(CommitFacts, CommitFacts);
BENCHWATCH_DECLARE_MAPPING(CounterChange, CounterChange);
BENCHWATCH_DECLARE_MAPPING(Deviation, Deviation);
BENCHWATCH_DECLARE_MAPPING(Device, Device);
BENCHWATCH_DECLARE_MAPPING(DeviceHistory, DeviceHistory);
BENCHWATCH_DECLARE_MAPPING(ExportQuery, ExportRequest);
BENCHWATCH_DECLARE_MAPPING(FabricFault, FabricFault);
BENCHWATCH_DECLARE_MAPPING(Finding, Finding);
BENCHWATCH_DECLARE_MAPPING(FleetSuite, FleetSuite);
BENCHWATCH_DECLARE_MAPPING(FollowedBranch, FollowedBranch);
BENCHWATCH_DECLARE_MAPPING(HardwareBatch, HardwareBatch);
BENCHWATCH_DECLARE_MAPPING(HardwareEvent, HardwareEvent);
BENCHWATCH_DECLARE_MAPPING(Histories, Histories);
BENCHWATCH_DECLARE_MAPPING(HistoryQuery, GetHistoryRequest);
BENCHWATCH_DECLARE_MAPPING(HostReading, HostReading);
BENCHWATCH_DECLARE_MAPPING(HostVerdict, HostVerdict);
BENCHWATCH_DECLARE_MAPPING(ImportLabel, ImportLabel);
BENCHWATCH_DECLARE_MAPPING(ImportRecord, ImportRecord);
BENCHWATCH_DECLARE_MAPPING(Incident, Incident);
BENCHWATCH_DECLARE_MAPPING(IncidentQuery, ListIncidentsRequest);
BENCHWATCH_DECLARE_MAPPING(Measurement, Measurement);
BENCHWATCH_DECLARE_MAPPING(NamedCommit, NamedCommit);
BENCHWATCH_DECLARE_MAPPING(Orders, Orders);
BENCHWATCH_DECLARE_MAPPING(PairOrder, PairOrder);
BENCHWATCH_DECLARE_MAPPING(PairReport, PairReport);
BENCHWATCH_DECLARE_MAPPING(Partner, Partner);
BENCHWATCH_DECLARE_MAPPING(Receipt, Receipt);
BENCHWATCH_DECLARE_MAPPING(References, References);
BENCHWATCH_DECLARE_MAPPING(RunPlace, RunPlace);
BENCHWATCH_DECLARE_MAPPING(Selector, Selector);
BENCHWATCH_DECLARE_MAPPING(Series, Series);
BENCHWATCH_DECLARE_MAPPING(SeriesFilter, SeriesFilter);
BENCHWATCH_DECLARE_MAPPING(SeriesKey, SeriesKey);
BENCHWATCH_DECLARE_MAPPING(Status, GetStatusResponse);
BENCHWATCH_DECLARE_MAPPING(SuiteState, SuiteState);
BENCHWATCH_DECLARE_MAPPING(TimedValues, TimedValues);
BENCHWATCH_DECLARE_MAPPING(Token, Token);

template <typename Value, typename Message>
Value FromMessage(const Message& message) {
  Value value;
  FromMessage(message, value);
  return value;
}

// These two convert a repeated field.
template <typename Values, typename Repeated>
void ToMessages(const Values& values, Repeated& messages) {
  for (const auto& value : values) ToMessage(value, *messages.Add());
}
template <typename Value, typename Repeated>
std::vector<Value> FromMessages(const Repeated& messages) {
  std::vector<Value> values(messages.size());
  for (int i = 0; i < messages.size(); ++i) FromMessage(messages[i], values[i]);
  return values;
}

}  // namespace benchwatch
