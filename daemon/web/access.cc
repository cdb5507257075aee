#include "daemon/web/access.h"

#include <fmt/core.h>
#include <openssl/crypto.h>

#include <algorithm>

#include "core/base/digest.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/os/network.h"

namespace benchwatch::daemon {
namespace {

constexpr std::string_view kCookie = "benchwatch_token=";
constexpr std::string_view kBearer = "bearer ";
constexpr int kCookieSeconds = 90 * 24 * 3600;

std::string WithoutPort(const std::string& address) {
  return address.ends_with(']') ? address : address.substr(0, address.rfind(':'));
}

bool IsPublicHost(const std::string& host, const std::string& public_host) {
  return !host.empty() && (host == Lower(public_host) || host == "[" + Lower(public_host) + "]");
}

bool HasOwnOrigin(const HttpRequest& request, const std::string& public_host) {
  const std::string origin = Lower(request.Header("origin"));
  const std::size_t scheme_end = origin.find("://");
  if (scheme_end == std::string::npos) return false;
  const std::string sender = origin.substr(scheme_end + 3);
  const std::string addressee = Lower(request.Header("host"));
  if (sender == addressee) return true;
  // A proxy may have replaced the Host header, or dropped its port. Otherwise another port of the
  // same machine is another site.
  return IsPublicHost(WithoutPort(sender), public_host) &&
         (WithoutPort(addressee) != WithoutPort(sender) || addressee == WithoutPort(addressee));
}

std::string SignedFormToken(const std::string& nonce, const std::string& token) {
  return nonce + "." + HmacSha256(token, "dashboard form " + nonce);
}

}  // namespace

bool NamesThisHost(const HttpRequest& request, const std::string& public_host) {
  const std::string host = WithoutPort(Lower(request.Header("host")));
  if (IsIpAddress(host) && host.starts_with("127.")) return true;
  // No browser leaves the header out.
  return host.empty() || host == "localhost" || host == "[::1]" || IsPublicHost(host, public_host);
}

HttpResponse RefuseUnknownHost(const HttpRequest& request) {
  return {.status = 403,
          .body = fmt::format("the dashboard is not known as \"{}\"\n  fix: open it as "
                              "localhost, or set public_url in the config\n",
                              Printable(request.Header("host")))};
}

bool MayBeFromOwnPage(const HttpRequest& request, const std::string& public_host) {
  const std::string site = request.Header("sec-fetch-site");
  if (!site.empty()) return site == "same-origin";
  return request.Header("origin").empty() || HasOwnOrigin(request, public_host);
}

bool IsFromOwnPage(const HttpRequest& request, const std::string& public_host) {
  return MayBeFromOwnPage(request, public_host) && HasOwnOrigin(request, public_host);
}

std::string NewFormToken(const std::string& token) { return SignedFormToken(RandomId(), token); }

bool IsFormTokenFor(const std::string& form_token, const std::string& token) {
  const std::string right = SignedFormToken(form_token.substr(0, form_token.find('.')), token);
  return form_token.size() == right.size() &&
         CRYPTO_memcmp(form_token.data(), right.data(), right.size()) == 0;
}

std::string PastedToken(const std::string& text) {
  constexpr std::string_view kVariable = "BENCHWATCH_TOKEN=";
  const std::size_t start = text.find(kVariable);
  if (start == std::string::npos) return std::string(Trim(text));
  const std::vector<std::string> words = Split(text.substr(start + kVariable.size()), " '\n");
  return words.empty() ? "" : words.front();
}

std::string TokenOf(const HttpRequest& request) {
  const std::string authorization = request.Header("authorization");
  if (Lower(authorization).starts_with(kBearer)) {
    return std::string(Trim(std::string_view(authorization).substr(kBearer.size())));
  }
  for (const std::string& cookie : Split(request.Header("cookie"), "; ")) {
    if (cookie.starts_with(kCookie)) return FromHex(cookie.substr(kCookie.size())).value_or("");
  }
  return "";
}

HttpResponse RedirectTo(const std::string& next) {
  const bool is_link = std::ranges::all_of(
      next, [](char letter) { return letter > ' ' && letter <= '~' && letter != '\\'; });
  // Whatever follows "./" stays on this site.
  return {.status = 303, .headers = {{"Location", "./" + (is_link ? next : "")}}};
}

HttpResponse RedirectWithCookie(const std::string& next, const std::string& token, bool tls) {
  HttpResponse response = RedirectTo(next);
  // Lax lets a link in a chat message work, and keeps the cookie from other sites' forms.
  response.headers["Set-Cookie"] =
      fmt::format("{}{}; Max-Age={}; HttpOnly; SameSite=Lax{}", kCookie, ToHex(token),
                  token.empty() ? 0 : kCookieSeconds, tls ? "; Secure" : "");
  return response;
}

}  // namespace benchwatch::daemon
