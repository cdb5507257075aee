#include <fmt/core.h>

#include "core/base/digest.h"
#include "core/base/text.h"
#include "core/config/secrets.h"
#include "core/json/view_json.h"
#include "core/report/document/document.h"
#include "daemon/notify/notifier_kinds.h"
#include "daemon/notify/outage.h"
#include "daemon/notify/transport.h"

namespace benchwatch::daemon {
namespace {

class WebhookNotifier final : public Notifier {
 public:
  explicit WebhookNotifier(const NotifierSetup& setup)
      : url_(ReadUrl(setup.table)),
        secret_(ReadSecretFile(setup.table, "secret_file")),
        clock_(setup.clock) {}

  [[nodiscard]] std::string destination() const override {
    return url_ + " " + secret_.value_or("");
  }

  Result Send(std::span<const Notice> notices, const std::stop_token& stop) override {
    return Post(ToJson(notices.front()).Dump(), stop);
  }

  Result SendReport(const WeeklyReport& report, const std::stop_token& stop) override {
    const Document& document = report.document;
    return Post(Json::Object({{"id", report.id},
                              {"event", "report"},
                              {"summary", document.title + "\n" + Join(document.summary, "\n")},
                              {"link", report.link.empty() ? Json() : Json(report.link)},
                              {"incident", Json()},
                              {"since", report.since},
                              {"until", report.until},
                              {"markdown", RenderMarkdown(document)}})
                    .Dump(),
                stop);
  }

  [[nodiscard]] Result SendOutage(const Outage& outage,
                                  const std::stop_token& stop) const override {
    const NoticeText text = TextOf(outage);
    return Post(Json::Object({{"id", outage.MessageId()},
                              {"event", outage.ended ? "database_back" : "database_down"},
                              {"summary", text.headline + "\n" + Join(text.evidence, "\n")},
                              {"link", Json()},
                              {"incident", Json()},
                              {"host", outage.daemon},
                              {"since", outage.since}})
                    .Dump(),
                stop);
  }

 private:
  [[nodiscard]] Result Post(const std::string& body, const std::stop_token& stop) const {
    if (!secret_) return PostJson(url_, body, {}, stop);
    const std::int64_t seconds = ToMicros(clock_.Now()) / 1'000'000;
    return PostJson(url_, body,
                    {fmt::format("X-Benchwatch-Timestamp: {}", seconds),
                     "X-Benchwatch-Signature: sha256=" +
                         HmacSha256(*secret_, fmt::format("{}.{}", seconds, body))},
                    stop);
  }

  std::string url_;
  std::optional<std::string> secret_;
  const Clock& clock_;
};

}  // namespace

std::unique_ptr<Notifier> MakeWebhookNotifier(const NotifierSetup& setup) {
  return std::make_unique<WebhookNotifier>(setup);
}

}  // namespace benchwatch::daemon
