#include "daemon/notify/http.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "core/base/machine.h"
#include "core/base/text.h"

namespace benchwatch {
namespace {

constexpr long kTimeoutSeconds = 15;
constexpr curl_off_t kLongestRetryAfterSeconds = 3600;

template <typename Type>
using Owned = std::unique_ptr<Type, void (*)(Type*)>;

std::size_t DiscardBody(char* /*data*/, std::size_t size, std::size_t count, void* /*unused*/) {
  return size * count;
}

int AbortOnStop(void* stop, curl_off_t /*unused*/, curl_off_t /*unused*/, curl_off_t /*unused*/,
                curl_off_t /*unused*/) {
  return static_cast<const std::stop_token*>(stop)->stop_requested() ? 1 : 0;
}

}  // namespace

bool IsHttpUrl(const std::string& url) {
  const Owned<CURLU> parsed(curl_url(), curl_url_cleanup);
  return (Lower(url).starts_with("http://") || Lower(url).starts_with("https://")) &&
         curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK;
}

std::optional<DeliveryFailure> PostJson(const std::string& url, const std::string& body,
                                        const std::stop_token& stop) {
  const Owned<CURL> request(curl_easy_init(), curl_easy_cleanup);
  if (!request) return DeliveryFailure{"libcurl could not start"};
  const Owned<curl_slist> headers(
      curl_slist_append(curl_slist_append(nullptr, "Content-Type: application/json"), "Expect:"),
      curl_slist_free_all);
  CURL* curl = request.get();
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, kTimeoutSeconds);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, fmt::format("benchwatch/{}", Version()).c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.c_str());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, DiscardBody);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, AbortOnStop);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &stop);

  if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK) {
    return DeliveryFailure{curl_easy_strerror(code)};
  }
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  if (status / 100 == 2) return std::nullopt;
  curl_off_t retry_after = 0;
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after);
  return DeliveryFailure{
      fmt::format("the receiver answered with HTTP status {}", status),
      std::chrono::seconds(std::clamp<curl_off_t>(retry_after, 0, kLongestRetryAfterSeconds))};
}

}  // namespace benchwatch
