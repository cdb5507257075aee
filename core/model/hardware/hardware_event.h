#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/time.h"

namespace benchwatch {

// The sources of events. They are text, so that a daemon can store those of a newer agent.
// docs/reference/faults.md lists the codes of each.
inline constexpr std::string_view kXidSource = "xid";
inline constexpr std::string_view kSxidSource = "sxid";
inline constexpr std::string_view kAmdgpuSource = "amdgpu";
inline constexpr std::string_view kAerSource = "aer";
inline constexpr std::string_view kSystemSource = "system";
// The daemon derives the events of these two sources from readings and results.
inline constexpr std::string_view kCounterSource = "counter";
inline constexpr std::string_view kCheckSource = "check";

// The codes of kSystemSource.
inline constexpr std::string_view kBootCode = "boot";
inline constexpr std::string_view kDriverLoadedCode = "driver-loaded";
inline constexpr std::string_view kLinesLostCode = "lines-lost";

// The daemon cuts longer text.
inline constexpr std::size_t kLongestEventText = 512;

// Something that happened to a card or a machine, such as an Xid in the kernel log.
struct HardwareEvent {
  std::string id;  // Unique on its host, and the same each time the event is sent.
  TimePoint time;
  std::string source;
  std::string code;       // "79", "ring-timeout".
  std::string qualifier;  // What else decides its meaning, such as "fatal". Usually empty.
  // The daemon finds the device by its address. An event with neither is about the whole machine.
  std::string device;
  std::string pci_address;  // "0000:3b:00.0"
  std::int64_t count = 1;   // How many like lines it stands for.
  std::string text;         // The first of those lines. It is untrusted, but must be UTF-8.
  std::string boot_id;

  // The daemon sets the remaining members.

  std::string host;
  std::string meaning;        // In plain words.
  std::int64_t incident = 0;  // The incident that it is part of, or 0.

  bool operator==(const HardwareEvent&) const = default;
};

}  // namespace benchwatch
