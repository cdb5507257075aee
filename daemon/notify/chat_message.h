#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/model/incident.h"

namespace benchwatch::daemon {

// Part of a chat message. Its text is printable, but not yet escaped for the service.
struct ChatLine {
  enum class Kind { kHeadline, kText, kCommand, kLink };

  Kind kind = Kind::kText;
  std::string text;
};

// One message for all of `notices`, whose lines' `cost` is within `room`. It tells a few in full
// and many by their headlines, and says how many items were left out.
std::vector<ChatLine> ComposeChat(std::span<const Notice> notices, std::size_t room,
                                  const std::function<std::size_t(const ChatLine&)>& cost);

}  // namespace benchwatch::daemon
