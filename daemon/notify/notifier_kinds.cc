#include "daemon/notify/notifier_kinds.h"

namespace benchwatch::daemon {

std::vector<NotifierKind> NotifierKinds() {
  return {{"slack", {"url", "url_file", "report"}, MakeSlackNotifier},
          {"teams", {"url", "url_file", "report"}, MakeTeamsNotifier},
          {"discord", {"url", "url_file", "report"}, MakeDiscordNotifier},
          {"mattermost", {"url", "url_file", "report"}, MakeMattermostNotifier},
          {"email",
           {"server", "tls", "authority", "username", "password_file", "from", "to", "digest",
            "report"},
           MakeEmailNotifier},
          {"alertmanager", {"url", "url_file"}, MakeAlertmanagerNotifier},
          {"pagerduty", {"url", "url_file", "routing_key_file"}, MakePagerDutyNotifier},
          {"webhook", {"url", "url_file", "secret_file", "report"}, MakeWebhookNotifier}};
}

}  // namespace benchwatch::daemon
