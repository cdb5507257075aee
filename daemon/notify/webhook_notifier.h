#pragma once

#include <memory>

#include "core/base/settings.h"
#include "daemon/notify/notifier.h"

namespace benchwatch {

// Posts each notice as JSON to the setting "url".
std::unique_ptr<Notifier> MakeWebhookNotifier(const Settings& settings);

}  // namespace benchwatch
