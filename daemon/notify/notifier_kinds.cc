#include "daemon/notify/notifier_kinds.h"

#include "daemon/notify/webhook_notifier.h"

namespace benchwatch {

std::vector<NotifierKind> NotifierKinds() { return {{"webhook", {"url"}, MakeWebhookNotifier}}; }

}  // namespace benchwatch
