#include "daemon/notify/transport.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "core/base/text.h"
#include "core/config/secrets.h"
#include "core/os/environment.h"

namespace benchwatch::daemon {
namespace {

constexpr long kTimeoutSeconds = 20;
constexpr curl_off_t kLongestRetryAfterSeconds = 3600;
// Some services block an address that keeps sending requests with an invalid key.
constexpr Duration kPauseAfterRefusal = std::chrono::minutes(30);

template <typename Type>
using Owned = std::unique_ptr<Type, void (*)(Type*)>;

std::size_t DiscardBody(char* /*data*/, std::size_t size, std::size_t count, void* /*unused*/) {
  return size * count;
}

std::size_t ReadMessage(char* buffer, std::size_t size, std::size_t count, void* message) {
  auto& rest = *static_cast<std::string_view*>(message);
  const std::size_t copied = rest.copy(buffer, size * count);
  rest.remove_prefix(copied);
  return copied;
}

int AbortOnStop(void* stop, curl_off_t /*unused*/, curl_off_t /*unused*/, curl_off_t /*unused*/,
                curl_off_t /*unused*/) {
  return static_cast<const std::stop_token*>(stop)->stop_requested() ? 1 : 0;
}

Owned<curl_slist> ListOf(const std::vector<std::string>& texts) {
  curl_slist* list = nullptr;
  for (const std::string& text : texts) list = curl_slist_append(list, text.c_str());
  return {list, curl_slist_free_all};
}

Owned<CURL> NewRequest(const std::string& url, const char* protocols, const std::stop_token& stop) {
  Owned<CURL> request(curl_easy_init(), curl_easy_cleanup);
  CURL* curl = request.get();
  if (curl == nullptr) throw Error({"libcurl could not start"});
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, protocols);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, kTimeoutSeconds);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, DiscardBody);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, AbortOnStop);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &stop);
  return request;
}

long StatusOf(CURL* curl) {
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  return status;
}

bool MeansWrongUrl(long status) {
  return status / 100 == 3 || status == 401 || status == 403 || status == 404 || status == 405 ||
         status == 410;
}

}  // namespace

std::string ReadUrl(const Settings& table) {
  if (table.Has("url") && table.Has("url_file")) {
    throw table.Mistake("url", {"there is a url_file too", "keep one of them"});
  }
  const char* key = table.Has("url_file") ? "url_file" : "url";
  std::string url = table.Has("url_file") ? *ReadSecretFile(table, key)
                                          : table.RequiredText(key, "https://example.org/hook");
  if (IsHttpUrl(url)) return url;
  throw table.Mistake(key,
                      {"url is not a web address", "give all of it, from http:// or https:// on"});
}

bool IsHttpUrl(const std::string& url) {
  const Owned<CURLU> parsed(curl_url(), curl_url_cleanup);
  return (Lower(url).starts_with("http://") || Lower(url).starts_with("https://")) &&
         curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK;
}

std::string AlertsUrl(std::string url) {
  constexpr std::string_view kPath = "/api/v2/alerts";
  while (url.ends_with('/')) url.pop_back();
  return url.find(kPath) == std::string::npos ? url.append(kPath) : url;
}

Notifier::Result PostJson(const std::string& url, const std::string& body,
                          const std::vector<std::string>& headers, const std::stop_token& stop) {
  std::vector<std::string> lines{"Content-Type: application/json", "Expect:"};
  lines.insert(lines.end(), headers.begin(), headers.end());
  const Owned<curl_slist> list = ListOf(lines);
  const Owned<CURL> request = NewRequest(url, "http,https", stop);
  CURL* curl = request.get();
  curl_easy_setopt(curl, CURLOPT_USERAGENT, fmt::format("benchwatch/{}", Version()).c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, list.get());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.c_str());
  if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK) {
    return DeliveryFailure{curl_easy_strerror(code)};
  }
  const long status = StatusOf(curl);
  if (status / 100 == 2) return std::nullopt;

  curl_off_t retry_after = 0;
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after);
  DeliveryFailure failure{
      fmt::format("the receiver answered with HTTP status {}", status),
      std::chrono::seconds(std::clamp<curl_off_t>(retry_after, 0, kLongestRetryAfterSeconds)),
      status < 500 && status != 408 && status != 429};
  // A receiver whose code fails on one message answers 500, but so may one that fails on all.
  failure.notice_rejected = failure.permanent || status == 500;
  if (MeansWrongUrl(status)) {
    failure.notice_rejected = false;
    failure.reason += "; check the channel's url";
    failure.retry_after = kPauseAfterRefusal;
  }
  return failure;
}

Notifier::Result SendMail(const MailServer& server, const std::string& from,
                          const std::vector<std::string>& to, std::string_view message,
                          const std::stop_token& stop) {
  using Security = MailServer::Security;
  const Owned<curl_slist> recipients = ListOf(to);
  // The path is the name that we greet the server with.
  const Owned<CURL> request =
      NewRequest(fmt::format("{}://{}/{}", server.security == Security::kTls ? "smtps" : "smtp",
                             server.endpoint, HostName()),
                 "smtp,smtps", stop);
  CURL* curl = request.get();
  if (server.security != Security::kNone)
    curl_easy_setopt(curl, CURLOPT_USE_SSL, long{CURLUSESSL_ALL});
  if (!server.authority_file.empty())
    curl_easy_setopt(curl, CURLOPT_CAINFO, server.authority_file.c_str());
  if (!server.username.empty()) {
    curl_easy_setopt(curl, CURLOPT_USERNAME, server.username.c_str());
    curl_easy_setopt(curl, CURLOPT_PASSWORD, server.password.c_str());
  }
  curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_MAIL_FROM, from.c_str());
  curl_easy_setopt(curl, CURLOPT_MAIL_RCPT, recipients.get());
  curl_easy_setopt(curl, CURLOPT_MAIL_RCPT_ALLLOWFAILS, 1L);
  curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
  curl_easy_setopt(curl, CURLOPT_READFUNCTION, ReadMessage);
  curl_easy_setopt(curl, CURLOPT_READDATA, &message);
  const CURLcode code = curl_easy_perform(curl);
  if (code == CURLE_OK) return std::nullopt;

  const long status = StatusOf(curl);
  DeliveryFailure failure{.reason = curl_easy_strerror(code), .permanent = status / 100 == 5};
  if (status >= 400) failure.reason += fmt::format(" (SMTP status {})", status);
  // Only the message's text differs between notices, so an earlier failure is not about this one.
  failure.notice_rejected = status >= 400 && message.empty();
  if (failure.permanent && !failure.notice_rejected) failure.retry_after = kPauseAfterRefusal;
  return failure;
}

}  // namespace benchwatch::daemon
