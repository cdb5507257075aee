#pragma once

// The text about hardware events and readings that every output shares. Log text in it is not
// escaped.

#include <string>
#include <vector>

#include "core/model/views.h"

namespace benchwatch {

// "Xid 79", "amdgpu ring-timeout", "memory check".
std::string EventName(const HardwareEvent& event);

// "Xid 48 at 2026-03-01 14:05:00 UTC, 3 times: NVRM: Xid (PCI:0000:3b:00): 48, ..."
std::string DescribeEvent(const HardwareEvent& event);

// A line for each of the few events that say most about the incident.
std::vector<std::string> MainEventLines(const Incident& incident);

// A reading that tables show.
struct ReadingColumn {
  const char* name;
  const char* title;
  const char* unit = "";
};

// The columns for which any of `readings` has a value, in the order in which they are shown.
std::vector<ReadingColumn> ColumnsFor(const std::vector<const NumberMap*>& readings);
// "1410 MHz", "heat, power cap". Empty if `values` lacks the reading.
std::string FormatReading(const ReadingColumn& column, const NumberMap& values);

// The findings of the devices that have gone unmeasured for too long, the longest first.
std::vector<const Finding*> UnmeasuredDevices(const Status& status);

}  // namespace benchwatch
