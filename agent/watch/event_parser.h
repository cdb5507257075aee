#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/model/hardware/hardware_event.h"

namespace benchwatch::agent {

// A quick test that most lines of a log fail. Every line that EventParser needs passes it.
bool MayShowEvent(std::string_view line);

// Whether this is the kernel's first message after a boot.
bool IsBootMessage(std::string_view message);

// Finds hardware events in the kernel's messages, which it must get in order, since some events
// take several. It says what happened, and leaves what that means to the daemon.
//
// A pattern matches only at the start of a message, because the kernel quotes text that users
// choose, such as the names of their programs and files.
class EventParser {
 public:
  // `message` may be any bytes. The event lacks its id, its time and its boot id.
  std::optional<HardwareEvent> Parse(std::string_view message);

 private:
  std::optional<HardwareEvent> ParseNvidia(std::string_view message);
  std::optional<HardwareEvent> ParseAmd(std::string_view message);
  std::optional<HardwareEvent> ParseAmdErrorCount(std::string_view rest, std::string_view address);
  std::optional<HardwareEvent> ParseFirmwareReport(std::string_view message);

  std::string probed_gpu_;         // The address in the first line of a message about a lost GPU.
  bool probe_failed_ = false;      // The NVIDIA driver is loading, and has found a GPU lost.
  std::string last_new_errors_;    // The card and the kind of amdgpu's last line with "new".
  std::string firmware_severity_;  // Of the firmware's report that is being printed.
};

}  // namespace benchwatch::agent
