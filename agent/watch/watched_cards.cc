#include "agent/watch/watched_cards.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "core/os/files.h"

namespace benchwatch::agent {

WatchedCards::WatchedCards(std::string file)
    : file_(std::move(file)), text_(ReadSystemFile(file_).value_or("") + "\n") {}

void WatchedCards::SetIgnored(const std::vector<std::string>& entries) {
  heading_ = entries.empty() ? "" : "all but " + Printable(Join(entries, ", ")) + ":\n";
}

bool WatchedCards::Update(const std::vector<Device>& watched) {
  has_probed_ = true;
  if (heading_.empty() || std::ranges::count(watched, kUnknownGpus, &Device::id) > 0) return false;
  std::string found = heading_;
  for (const Device& device : watched) {
    if (!device.pci_address.empty()) found += device.pci_address + "\n";
  }
  return std::exchange(text_, found) != found;
}

bool WatchedCards::MaySend(const HardwareEvent& event) const {
  if (has_probed_ || heading_.empty() || event.source == kSxidSource) return true;
  if (event.pci_address.empty()) return event.source == kSystemSource;
  return text_.starts_with(heading_) && text_.find("\n" + event.pci_address) != std::string::npos;
}

}  // namespace benchwatch::agent
