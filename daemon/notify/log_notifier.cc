#include "daemon/notify/log_notifier.h"

#include "core/base/text.h"
#include "core/model/incident_wording.h"

namespace benchwatch::daemon {

Notifier::Result LogNotifier::Send(std::span<const Notice> notices,
                                   const std::stop_token& /*stop*/) {
  const Notice& notice = notices.front();
  const std::string line = Join(NoticeLines(notice), " | ");
  const bool good =
      notice.event == IncidentEvent::kResolved || notice.event == IncidentEvent::kTest;
  good ? log_.Info(line, Log::Repeats::kWrite) : log_.Warn(line, Log::Repeats::kWrite);
  return std::nullopt;
}

}  // namespace benchwatch::daemon
