#include "agent/kubernetes/module/api_client.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include "core/base/text.h"
#include "core/base/url.h"
#include "core/os/environment.h"
#include "core/os/files.h"

namespace benchwatch::agent::kubernetes {
namespace {

constexpr std::size_t kLongestRefusal = 300;

std::size_t KeepAnswer(char* data, std::size_t size, std::size_t count, void* answer) {
  static_cast<std::string*>(answer)->append(data, size * count);
  return size * count;
}

int AbortAtStop(void* stop, curl_off_t /*to_receive*/, curl_off_t /*received*/,
                curl_off_t /*to_send*/, curl_off_t /*sent*/) {
  return static_cast<std::stop_token*>(stop)->stop_requested() ? 1 : 0;
}

std::string ReadAccountToken(const std::string& file) {
  std::string token = ReadSystemFile(file).value_or("");
  if (!token.empty() && Printable(token) == token) return token;
  throw Error({fmt::format("cannot read a service account's token from {}", Printable(file)),
               "let the pod mount its token, or set token_file under [kubernetes]"});
}

// A refusal is a Status object, unless it comes from a proxy.
std::string MessageOfRefusal(const std::string& answer) {
  try {
    return Shortened(Printable(Json::Parse(answer, "")["message"].AsText()), kLongestRefusal);
  } catch (const InputError&) {
    return "";
  }
}

}  // namespace

ApiClient::ApiClient(KubernetesSettings settings, Duration timeout, std::stop_token stop)
    : settings_(std::move(settings)),
      timeout_(timeout),
      stop_(std::move(stop)),
      curl_(curl_easy_init(), curl_easy_cleanup) {
  if (!curl_) throw Error({"libcurl could not start"});
}

Json ApiClient::GetNode() {
  return Call({.path = "/api/v1/nodes/" + settings_.node, .right = "get nodes"});
}

Json ApiClient::PatchNode(const Json& merge_patch) {
  return Call({.method = "PATCH",
               .path = "/api/v1/nodes/" + settings_.node,
               .right = "patch nodes",
               .content_type = "application/merge-patch+json",
               .body = merge_patch.Dump()});
}

Json ApiClient::PatchNodeStatus(const Json& strategic_merge_patch) {
  return Call({.method = "PATCH",
               .path = "/api/v1/nodes/" + settings_.node + "/status",
               .right = "patch nodes/status",
               .content_type = "application/strategic-merge-patch+json",
               .body = strategic_merge_patch.Dump()});
}

// A table has a short row for each Node, where a list would have ten kilobytes or more.
std::size_t ApiClient::CountNodes(const std::string& label_selector) {
  const Json table = Call({.path = Link("/api/v1/nodes", {{"labelSelector", label_selector},
                                                          {"includeObject", "None"}}),
                           .right = "list nodes",
                           .accept = "application/json;as=Table;v=v1;g=meta.k8s.io"});
  if (table["kind"].AsText() != "Table") throw Error({"the API server has not listed the Nodes"});
  return table["rows"].Items().size();
}

void ApiClient::CreateEvent(const Json& event) {
  Call({.method = "POST",
        .path = "/api/v1/namespaces/default/events",
        .right = "create events in the namespace default",
        .body = event.Dump()});
}

Json ApiClient::Call(const Request& request) {
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(nullptr, curl_slist_free_all);
  for (const std::string& line :
       {"Authorization: Bearer " + ReadAccountToken(settings_.token_file),
        fmt::format("Accept: {}", request.accept),
        fmt::format("Content-Type: {}", request.content_type),
        fmt::format("User-Agent: benchwatch-agent/{}", Version()), std::string("Expect:")}) {
    headers.reset(curl_slist_append(headers.release(), line.c_str()));
  }
  std::string answer;
  curl_easy_reset(curl_.get());
  const auto set = [this](CURLoption option, auto value) {
    curl_easy_setopt(curl_.get(), option, value);
  };
  set(CURLOPT_URL, (settings_.api_server + request.path).c_str());
  set(CURLOPT_CUSTOMREQUEST, request.method);
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_CAINFO, settings_.authority.c_str());
  set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  set(CURLOPT_ACCEPT_ENCODING, "");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_TIMEOUT_MS, static_cast<long>(timeout_ / std::chrono::milliseconds(1)));
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, AbortAtStop);
  set(CURLOPT_XFERINFODATA, &stop_);
  set(CURLOPT_WRITEFUNCTION, KeepAnswer);
  set(CURLOPT_WRITEDATA, &answer);
  if (!request.body.empty()) set(CURLOPT_POSTFIELDS, request.body.c_str());
  if (const CURLcode code = curl_easy_perform(curl_.get()); code != CURLE_OK) {
    const bool is_untrusted =
        code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
    throw Error({fmt::format("cannot reach the API server at {}: {}",
                             Printable(settings_.api_server), curl_easy_strerror(code)),
                 is_untrusted ? "check " + Printable(settings_.authority) : ""});
  }
  long status = 0;
  curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
  if (status / 100 != 2) ThrowRefusal(request, status, answer);
  return Json::Parse(answer, "the API server's answer");
}

void ApiClient::ThrowRefusal(const Request& request, long status, const std::string& answer) const {
  Problem problem{fmt::format("the API server answers {} {}", status, MessageOfRefusal(answer))};
  if (status == 409) throw ApiConflict(problem);
  if (status == 401) problem.remedy = "check the token in " + Printable(settings_.token_file);
  if (status == 403) {
    problem.remedy = "let the agent's service account " + request.right;
    throw ApiForbidden(problem);
  }
  if (status == 404) problem.remedy = "check NODE_NAME, or node under [kubernetes]";
  throw Error(problem);
}

}  // namespace benchwatch::agent::kubernetes
