#pragma once

#include <string>
#include <vector>

#include "core/model/hardware/hardware_event.h"
#include "core/model/host.h"

namespace benchwatch::agent {

// The cards that the last probe found not to be ignored. They are kept in a file, so that their
// faults need not wait for the first probe after a start, which a faulty card may hold up.
class WatchedCards {
 public:
  // A missing or damaged file only makes more events wait.
  explicit WatchedCards(std::string file);

  // The entries of `ignore_gpus`. What was found with other entries does not count.
  void SetIgnored(const std::vector<std::string>& entries);

  // Returns whether the text for the file has changed.
  bool Update(const std::vector<Device>& watched);

  // False if `event` may be of an ignored card, which only a probe can tell.
  [[nodiscard]] bool MaySend(const HardwareEvent& event) const;

  [[nodiscard]] const std::string& file() const { return file_; }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string file_;
  std::string text_;     // The heading, and then a line with each card's PCI address.
  std::string heading_;  // A line that lists the ignored GPUs. Empty if there are none.
  bool has_probed_ = false;
};

}  // namespace benchwatch::agent
