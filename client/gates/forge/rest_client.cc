#include "client/gates/forge/rest_client.h"

#include <curl/curl.h>

#include <memory>

#include "core/base/error.h"
#include "core/base/lookup.h"
#include "core/base/text.h"
#include "core/os/environment.h"

namespace benchwatch::client {
namespace {

constexpr long kRestTimeoutSeconds = 30;
constexpr int kMostRedirects = 3;
// A page holds 100 comments, and GitLab allows each a million characters.
constexpr std::size_t kLargestReply = 256U << 20U;

std::size_t KeepBody(char* data, std::size_t /*one*/, std::size_t bytes, void* reply) {
  std::string& body = static_cast<RestReply*>(reply)->body;
  body.append(data, bytes);
  return body.size() > kLargestReply ? 0 : bytes;
}

std::size_t KeepHeader(char* data, std::size_t /*one*/, std::size_t bytes, void* reply) {
  const std::string_view line(data, bytes);
  if (const std::size_t colon = line.find(':'); colon != std::string_view::npos)
    static_cast<RestReply*>(reply)->headers[Lower(line.substr(0, colon))] =
        Trim(line.substr(colon + 1));
  return bytes;
}

}  // namespace

Json RestReply::json() const {
  try {
    return Json::Parse(body, "the answer");
  } catch (const InputError&) {
    return {};
  }
}

std::string RestReply::next_link() const {
  const std::string links = TextOr(headers, "link");
  const std::size_t relation = links.find(R"(rel="next")");
  if (relation == std::string::npos) return "";
  const std::size_t start = links.rfind('<', relation) + 1;
  return links.substr(start, links.find('>', start) - start);
}

RestClient::RestClient(const std::string& api, std::vector<std::string> headers)
    : origin_(api.substr(0, api.find('/', api.find("//") + 2)) + "/"),
      headers_(std::move(headers)) {
  headers_.insert(headers_.end(), {"Content-Type: application/json",
                                   "Expect:", "User-Agent: benchwatch/" + std::string(Version())});
}

RestReply RestClient::Call(const std::string& method, std::string url, const Json& body) const {
  for (int redirects = 0;; ++redirects) {
    if (!url.starts_with(origin_))
      return {.status = 421, .body = "it points to another server, which is not given the token"};
    std::string redirect;
    RestReply reply = CallOnce(method, url, body, redirect);
    if (redirect.empty() || redirects == kMostRedirects) return reply;
    url = std::move(redirect);
  }
}

RestReply RestClient::CallOnce(const std::string& method, const std::string& url, const Json& body,
                               std::string& redirect) const {
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
  if (!curl) return {.body = "libcurl could not start"};
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> lines(nullptr, curl_slist_free_all);
  for (const std::string& line : headers_)
    lines.reset(curl_slist_append(lines.release(), line.c_str()));
  RestReply reply;
  const auto set = [&curl](CURLoption option, auto value) {
    curl_easy_setopt(curl.get(), option, value);
  };
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_CUSTOMREQUEST, method.c_str());
  set(CURLOPT_HTTPHEADER, lines.get());
  set(CURLOPT_TIMEOUT, kRestTimeoutSeconds);
  set(CURLOPT_WRITEFUNCTION, KeepBody);
  set(CURLOPT_WRITEDATA, &reply);
  set(CURLOPT_HEADERFUNCTION, KeepHeader);
  set(CURLOPT_HEADERDATA, &reply);
  if (body.type() != Json::Type::kNull) set(CURLOPT_COPYPOSTFIELDS, body.Dump().c_str());
  // A GitLab runner puts the authority of a self-hosted server in this file.
  if (const auto file = EnvironmentVariable("CI_SERVER_TLS_CA_FILE"))
    set(CURLOPT_CAINFO, file->c_str());
  if (const CURLcode code = curl_easy_perform(curl.get()); code != CURLE_OK)
    return {.body = curl_easy_strerror(code)};

  long status = 0;
  const char* location = nullptr;
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &status);
  curl_easy_getinfo(curl.get(), CURLINFO_REDIRECT_URL, &location);
  reply.status = static_cast<int>(status);
  if (location != nullptr) redirect = location;
  return reply;
}

}  // namespace benchwatch::client
