#include "daemon/web/web_server.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <semaphore>
#include <thread>

#include "core/base/synchronized.h"
#include "core/base/text.h"
#include "core/base/try_or_log.h"
#include "core/report/html/page.h"
#include "daemon/web/access.h"
#include "daemon/web/commits/compare_page.h"
#include "daemon/web/decisions/posted_action.h"
#include "daemon/web/fabric_page.h"
#include "daemon/web/metrics.h"
#include "daemon/web/pages.h"
#include "daemon/web/questions/question_pages.h"
#include "daemon_web_assets.h"

namespace benchwatch::daemon {
namespace {

constexpr const char* kHtml = "text/html; charset=utf-8";
constexpr const char* kPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'self'; form-action 'self'; frame-ancestors 'none'";
constexpr int kMostPagesAtOnce = 4;
constexpr std::size_t kLongestAdminName = 200;

HttpResponse Asset(const char* type, std::string body) {
  const std::string tag = fmt::format("W/\"{:x}\"", std::hash<std::string>()(body));
  return {200, type, std::move(body), {{"Cache-Control", "no-cache"}, {"ETag", tag}}};
}

std::string Concatenated(std::string first, std::initializer_list<std::string_view> others) {
  for (const std::string_view other : others) first += other;
  return first;
}

// The number between `prefix` and `suffix`, or 0.
std::int64_t IdIn(std::string_view path, std::string_view prefix, std::string_view suffix = "") {
  if (!path.starts_with(prefix) || !path.ends_with(suffix)) return 0;
  path.remove_prefix(prefix.size());
  path.remove_suffix(suffix.size());
  return std::max<std::int64_t>(0, ParseInteger(path).value_or(0));
}

// The page's script asks for text, and shows it in the form.
bool WantsText(const HttpRequest& request) { return request.Header("accept") == "text/plain"; }

Page PageFor(const PageContext& context) {
  const std::string& path = context.request.path;
  if (path.empty()) return FleetPage(context);
  if (path == "compare") return ComparePage(context);
  if (path == "decisions") return DecisionsPage(context);
  if (path == "fabric") return FabricPage(context);
  if (path == "peers") return PeersPage(context);
  if (path == "host") return HostPage(context);
  if (path == "rank") return RankPage(context);
  if (path == "incidents") return IncidentsPage(context);
  if (const IncidentId id = IdIn(path, "incident/")) return IncidentPage(context, id);
  if (const SeriesId id = IdIn(path, "series/")) return SeriesPage(context, id);
  throw NotFound({fmt::format("there is no page /{}", path), "start from the fleet page"});
}

}  // namespace

// Decides what each request gets. Thread-safe.
class WebServer::Site {
 public:
  Site(WebSettings settings, WebContext context)
      : settings_(std::move(settings)), context_(std::move(context)) {}

  void Configure(const std::string& public_host, bool per_series_metrics) {
    public_host_.Set(public_host);
    per_series_metrics_ = per_series_metrics;
  }

  HttpResponse Answer(const HttpRequest& request) {
    HttpResponse response{.status = 503, .body = "the daemon is in trouble; its log says why\n"};
    const std::string failure = "cannot serve /" + request.path;
    if (!TryOrLog(context_.log, failure, [&] { response = RouteOrExplain(request); })) {
      TryOrLog(context_.log, failure, [&] {
        response = ErrorPage(request, 503, "The daemon is in trouble",
                             Error({"it cannot answer this now", "its log says why"}));
      });
    }
    response.headers.insert({{"Cache-Control", "no-store"},
                             {"Content-Security-Policy", kPolicy},
                             {"Cross-Origin-Resource-Policy", "same-origin"},
                             {"Referrer-Policy", "same-origin"},
                             {"X-Content-Type-Options", "nosniff"},
                             {"X-Frame-Options", "DENY"}});
    return response;
  }

 private:
  HttpResponse RouteOrExplain(const HttpRequest& request) {
    try {
      return RouteRequest(request);
    } catch (const NotFound& error) {
      return ErrorPage(request, 404, "Not found", error);
    } catch (const InputError& error) {
      return ErrorPage(request, 400, "This address is wrong", error);
    }
  }

  HttpResponse RouteRequest(const HttpRequest& request) {
    if (!settings_.needs_token && !NamesThisHost(request, public_host_.Get())) {
      return RefuseUnknownHost(request);
    }
    if (request.is_post) return HandleForm(request);
    if (const auto asset = assets_.find(request.path); asset != assets_.end()) {
      const HttpResponse& whole = asset->second;
      const bool known = request.Header("if-none-match") == whole.headers.at("ETag");
      return known ? HttpResponse{304, whole.type, "", whole.headers} : whole;
    }
    if (request.path == "livez") return {.body = "ok\n"};
    if (request.path == "healthz") return Health();
    if (request.path == "sign-in") return Show(request, 200, SignInPage(request.Param("next")));
    if (request.path == "decide")
      return {.status = 405, .body = "a decision must be posted\n", .headers = {{"Allow", "POST"}}};
    if (settings_.needs_token && !MayRead(TokenOf(request))) {
      return AskForToken(request, LinkWithChanges(request, {}), /*refused=*/false);
    }
    return Read(request);
  }

  [[nodiscard]] HttpResponse Health() const {
    const std::string problem = context_.store_state().DescribeInPublic();
    if (!problem.empty()) return {.status = 503, .body = problem + "\n"};
    context_.readers.Read([](Store& store) { static_cast<void>(store.runs().Count()); });
    return {.body = "ok\n"};
  }

  // Call this after the page's own reads, which may have found damage.
  [[nodiscard]] PageFrame FrameFor(const HttpRequest& request, TimePoint now) const {
    const StoreState store = context_.store_state();
    const std::string token = TokenOf(request);
    const bool signed_in = MayRead(token);
    const bool may_read = signed_in || !settings_.needs_token;
    const std::string admin = context_.admin_name(token);
    return {now,
            signed_in,
            may_read ? store.Describe() : store.DescribeInPublic(),
            store.is_failing(),
            admin,
            admin.empty() ? "" : NewFormToken(token)};
  }

  HttpResponse Read(const HttpRequest& request) {
    page_slots_.acquire();
    const absl::Cleanup release = [this] { page_slots_.release(); };
    const TimePoint now = context_.clock.Now();
    HttpResponse response;
    std::optional<Page> page;
    context_.readers.Read([&](Store& store) {
      const PageContext context{request, store, context_.queries, now, settings_.silent_after};
      if (request.path == "metrics") {
        response = {200, "text/plain; version=0.0.4; charset=utf-8",
                    RenderMetrics(context, context_, per_series_metrics_.load())};
      } else if (const SeriesId id = IdIn(request.path, "series/", ".csv")) {
        response = {200, "text/csv; charset=utf-8", SeriesCsv(context, id)};
        response.headers["Content-Disposition"] =
            fmt::format("attachment; filename=\"series-{}.csv\"", id);
      } else if (request.path == "report.html" || request.path == "report.md") {
        response = ReportResponse(context, context_.store_state().Describe());
      } else if (request.path == "verdict.html") {
        response = {200, kHtml, VerdictDocument(context)};
        response.headers["Content-Disposition"] = "attachment; filename=\"verdict.html\"";
      } else {
        page = PageFor(context);
      }
    });
    if (page) response = {200, kHtml, Render(*page, request, FrameFor(request, now))};
    return response;
  }

  [[nodiscard]] HttpResponse HandleForm(const HttpRequest& request) const {
    if (request.path == "decide") return Decide(request);
    if (request.path != "sign-in" && request.path != "sign-out") {
      return {.status = 405, .body = "this page only shows\n", .headers = {{"Allow", "GET, HEAD"}}};
    }
    if (!MayBeFromOwnPage(request, public_host_.Get())) {
      return {.status = 403, .body = "use the dashboard's own form\n"};
    }
    // A proxy in front may be the one that speaks TLS.
    const bool tls =
        !settings_.certificate_file.empty() || request.Header("origin").starts_with("https://");
    if (request.path == "sign-out") return RedirectWithCookie("", "", tls);
    const std::string token = PastedToken(request.Param("token"));
    return MayRead(token) ? RedirectWithCookie(request.Param("next"), token, tls)
                          : AskForToken(request, request.Param("next"), /*refused=*/true);
  }

  [[nodiscard]] HttpResponse Decide(const HttpRequest& request) const {
    const std::string token = TokenOf(request);
    const std::string admin = context_.admin_name(token);
    if (const auto problem = WhyForbidden(request, token, admin)) {
      return Refuse(request, 403, Error(*problem));
    }
    try {
      Action action;
      context_.readers.Read([&](Store& store) {
        action = ReadPostedAction(
            {request, store, context_.queries, context_.clock.Now(), settings_.silent_after});
      });
      action.who = Shortened(admin, kLongestAdminName) + " (dashboard)";
      const Action done = context_.act(action);
      if (!WantsText(request)) return RedirectTo(request.Param("next"));
      return {.body = Printable("Done: " + Sentence(done)) + "\n"};
    } catch (const InputError& error) {
      return Refuse(request, 400, error);
    }
  }

  [[nodiscard]] std::optional<Problem> WhyForbidden(const HttpRequest& request,
                                                    const std::string& token,
                                                    const std::string& admin) const {
    if (!IsFromOwnPage(request, public_host_.Get())) {
      return Problem{"this did not come from the dashboard's own page",
                     "use its form; behind a proxy, set public_url in the config"};
    }
    if (admin.empty()) return Problem{"only an admin may decide", "sign in with an admin's token"};
    if (IsFormTokenFor(request.Param("form_token"), token)) return std::nullopt;
    return Problem{"this form is not from your present sign-in", "reload the page"};
  }

  [[nodiscard]] HttpResponse Refuse(const HttpRequest& request, int status,
                                    const Error& error) const {
    if (!WantsText(request)) return ErrorPage(request, status, "Nothing was changed", error);
    return {.status = status, .body = Printable(error.what(), "\n") + "\n"};
  }

  [[nodiscard]] bool MayRead(const std::string& token) const {
    return !token.empty() && context_.may_read(token);
  }

  [[nodiscard]] HttpResponse AskForToken(const HttpRequest& request, const std::string& next,
                                         bool refused) const {
    HttpResponse response =
        request.path == "metrics"
            ? HttpResponse{401, "text/plain", "send a read token as Authorization: Bearer\n"}
            : Show(request, 401, SignInPage(next, refused));
    response.headers["WWW-Authenticate"] = "Bearer";
    return response;
  }

  [[nodiscard]] Page SignInPage(const std::string& next, bool refused = false) const {
    return {"Sign in", kSignInPage,
            Json::Object({{"next", next},
                          {"refused", refused},
                          {"at_sign_in", true},
                          {"needs_token", settings_.needs_token}})};
  }

  [[nodiscard]] HttpResponse ErrorPage(const HttpRequest& request, int status, const char* title,
                                       const Error& error) const {
    return Show(request, status, {title, kProblemPage, Json::Object({{"problem", error.what()}})});
  }

  [[nodiscard]] HttpResponse Show(const HttpRequest& request, int status, const Page& page) const {
    return {status, kHtml, Render(page, request, FrameFor(request, context_.clock.Now()))};
  }

  WebSettings settings_;
  Synchronized<std::string> public_host_{settings_.public_host};
  std::atomic<bool> per_series_metrics_ = settings_.per_series_metrics;
  WebContext context_;
  std::map<std::string, HttpResponse> assets_{
      {"icon.svg", Asset("image/svg+xml", std::string(kDashboardIcon))},
      {"script.js",
       Asset("text/javascript; charset=utf-8",
             Concatenated(PageScript(), {kLocalTimesScript, kDashboardScript, kDecisionsScript}))},
      {"style.css",
       Asset("text/css; charset=utf-8", Concatenated(PageStyle(), {kDashboardStyle, kDecisionsStyle,
                                                                   kCommitsStyle, kRankStyle}))}};
  // This limits how many pages are built at once, to leave half of the cores to the writer.
  std::counting_semaphore<kMostPagesAtOnce> page_slots_{
      std::clamp(static_cast<int>(std::thread::hardware_concurrency()) / 2, 1, kMostPagesAtOnce)};
};

WebServer::WebServer(const WebSettings& settings, WebContext context)
    : site_(std::make_unique<Site>(settings, std::move(context))),
      server_(settings.host, settings.port, settings.certificate_file, settings.key_file,
              [this](const HttpRequest& request) { return site_->Answer(request); }) {}

WebServer::~WebServer() = default;

void WebServer::Configure(const std::string& public_host, bool per_series_metrics) {
  site_->Configure(public_host, per_series_metrics);
}

}  // namespace benchwatch::daemon
