#include "daemon/notify/notifier_kinds.h"

namespace benchwatch::daemon {

std::vector<NotifierKind> NotifierKinds() {
  return {{"slack", {"url", "url_file"}, MakeSlackNotifier},
          {"teams", {"url", "url_file"}, MakeTeamsNotifier},
          {"discord", {"url", "url_file"}, MakeDiscordNotifier},
          {"mattermost", {"url", "url_file"}, MakeMattermostNotifier},
          {"email",
           {"server", "tls", "authority", "username", "password_file", "from", "to", "digest"},
           MakeEmailNotifier},
          {"alertmanager", {"url", "url_file"}, MakeAlertmanagerNotifier},
          {"webhook", {"url", "url_file", "secret_file"}, MakeWebhookNotifier}};
}

}  // namespace benchwatch::daemon
