#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/config/settings.h"
#include "daemon/notify/notifier.h"

namespace benchwatch::daemon {

// What a notifier is made from.
struct NotifierSetup {
  const Settings& table;
  const Clock& clock;
};

// What the "kind" of a [[notify]] table can name.
struct NotifierKind {
  std::string name;
  std::vector<std::string> keys;                            // Besides the keys of every channel.
  std::unique_ptr<Notifier> (*make)(const NotifierSetup&);  // Throws InputError.
};

std::vector<NotifierKind> NotifierKinds();

// Each is defined in the file of its name, and the four chat services in chat_notifiers.cc.
std::unique_ptr<Notifier> MakeAlertmanagerNotifier(const NotifierSetup& setup);
std::unique_ptr<Notifier> MakeDiscordNotifier(const NotifierSetup& setup);
std::unique_ptr<Notifier> MakeEmailNotifier(const NotifierSetup& setup);
std::unique_ptr<Notifier> MakeLogNotifier(const Log& log);
std::unique_ptr<Notifier> MakeMattermostNotifier(const NotifierSetup& setup);
std::unique_ptr<Notifier> MakePagerDutyNotifier(const NotifierSetup& setup);
std::unique_ptr<Notifier> MakeSlackNotifier(const NotifierSetup& setup);
std::unique_ptr<Notifier> MakeTeamsNotifier(const NotifierSetup& setup);
std::unique_ptr<Notifier> MakeWebhookNotifier(const NotifierSetup& setup);

}  // namespace benchwatch::daemon
