#include "daemon/notify/webhook_notifier.h"

#include "core/formats/view_json.h"
#include "daemon/notify/http.h"

namespace benchwatch {
namespace {

class WebhookNotifier final : public Notifier {
 public:
  explicit WebhookNotifier(std::string url) : url_(std::move(url)) {}

  std::optional<DeliveryFailure> Send(const Notice& notice, const std::stop_token& stop) override {
    return PostJson(url_, ToJson(notice).Dump(), stop);
  }

 private:
  std::string url_;
};

}  // namespace

std::unique_ptr<Notifier> MakeWebhookNotifier(const Settings& settings) {
  std::string url = settings.RequiredText("url", "https://example.org/hook");
  if (!IsHttpUrl(url)) {
    throw settings.Mistake("url", {.cause = "url is not a web address",
                                   .remedy = "give all of it, from http:// or https:// on"});
  }
  return std::make_unique<WebhookNotifier>(std::move(url));
}

}  // namespace benchwatch
