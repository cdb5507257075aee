#include "core/base/text.h"
#include "core/model/wording/notice_wording.h"
#include "daemon/notify/notifier_kinds.h"
#include "daemon/notify/outage.h"

namespace benchwatch::daemon {
namespace {

// Writes each notice to the daemon's log, as one line.
class LogNotifier final : public Notifier {
 public:
  explicit LogNotifier(const Log& log) : log_(log) {}

  Result Send(std::span<const Notice> notices, const std::stop_token& /*stop*/) override {
    const IncidentEvent event = notices.front().event;
    const std::string line = Join(NoticeLines(notices.front()), " | ");
    const bool good = event == IncidentEvent::kResolved || event == IncidentEvent::kTest;
    good ? log_.Info(line, Log::Repeats::kWrite) : log_.Warn(line, Log::Repeats::kWrite);
    return std::nullopt;
  }

  [[nodiscard]] Result SendOutage(const Outage& outage,
                                  const std::stop_token& /*stop*/) const override {
    const NoticeText text = TextOf(outage);
    const std::string line = text.headline + " | " + Join(text.evidence, " | ");
    outage.ended ? log_.Info(line, Log::Repeats::kWrite) : log_.Warn(line, Log::Repeats::kWrite);
    return std::nullopt;
  }

 private:
  const Log& log_;
};

}  // namespace

std::unique_ptr<Notifier> MakeLogNotifier(const Log& log) {
  return std::make_unique<LogNotifier>(log);
}

}  // namespace benchwatch::daemon
