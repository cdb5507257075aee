#pragma once

// HTTP and SMTP. A failure never quotes an address or a password.

#include <string>
#include <vector>

#include "core/config/settings.h"
#include "daemon/notify/notifier.h"

namespace benchwatch::daemon {

// The setting "url", or the content of "url_file". Throws InputError.
std::string ReadUrl(const Settings& table);

// Whether `url` is a whole http:// or https:// address.
bool IsHttpUrl(const std::string& url);

// Where the Alertmanager at `url` takes alerts.
std::string AlertsUrl(std::string url);

// Any 2xx answer is success. Redirects are not followed.
Notifier::Result PostJson(const std::string& url, const std::string& body,
                          const std::vector<std::string>& headers, const std::stop_token& stop);

struct MailServer {
  enum class Security { kStartTls, kTls, kNone };

  std::string endpoint;
  Security security = Security::kStartTls;
  std::string authority_file;  // Empty for the system's.
  std::string username;
  std::string password;
};

// `message` is whole, with CRLF line ends. It counts as sent if any recipient is accepted.
Notifier::Result SendMail(const MailServer& server, const std::string& from,
                          const std::vector<std::string>& to, std::string_view message,
                          const std::stop_token& stop);

}  // namespace benchwatch::daemon
