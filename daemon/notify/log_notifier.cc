#include "daemon/notify/log_notifier.h"

#include "core/base/text.h"
#include "core/model/incident_wording.h"

namespace benchwatch {

std::optional<DeliveryFailure> LogNotifier::Send(const Notice& notice,
                                                 const std::stop_token& /*stop*/) {
  const std::string line = Join(NoticeLines(notice), " | ");
  notice.event != IncidentEvent::kResolved ? log_.Warn(line) : log_.Info(line);
  return std::nullopt;
}

}  // namespace benchwatch
