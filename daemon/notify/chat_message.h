#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/model/incident.h"
#include "core/model/wording/notice_wording.h"
#include "daemon/notify/notifier.h"

namespace benchwatch::daemon {

// Part of a chat message. Its text is printable, but not yet escaped for the service.
struct ChatLine {
  enum class Kind { kHeadline, kText, kCommand, kLink };

  Kind kind = Kind::kText;
  std::string text;
};

// Makes one message of `notices`, in which the `cost` of all lines is at most `max_bytes`. A few
// notices are given in full, and many by their headlines. It says how many items were left out.
std::vector<ChatLine> ComposeChat(std::span<const Notice> notices, std::size_t max_bytes,
                                  const std::function<std::size_t(const ChatLine&)>& cost);

// The same for one short text.
std::vector<ChatLine> ComposeChat(const NoticeText& text, std::size_t max_bytes,
                                  const std::function<std::size_t(const ChatLine&)>& cost);

// The same for the summary of a report. A sentence that does not fit is left out.
std::vector<ChatLine> ComposeChat(const WeeklyReport& report, std::size_t max_bytes,
                                  const std::function<std::size_t(const ChatLine&)>& cost);

}  // namespace benchwatch::daemon
