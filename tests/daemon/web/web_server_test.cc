// How the dashboard is served, and to whom.

#include "tests/daemon/web/web_rig.h"
#include "tests/support/programs.h"

namespace benchwatch::daemon::web_server_test {
namespace {

using WebServerTest = WebRig;

TEST_F(WebServerTest, ItIsReadOnlyAndChecksTheHostHeader) {
  Serve({.public_host = "Perf.example"});
  EXPECT_THAT(Get("/").headers["Content-Security-Policy"],
              AllOf(StartsWith("default-src 'none'"), Not(HasSubstr("unsafe"))));
  const auto status_as = [this](const char* host) {
    return Get("/", {.headers = {{"Host", host}}}).status;
  };
  for (const char* host : {"localhost:80", "[::1]:80", "[::1]", "127.0.1.1", "perf.example"}) {
    EXPECT_EQ(status_as(host), 200) << host;
  }
  for (const char* host : {"other.example:80", "127.0.0.1.example", "localhost.example"}) {
    EXPECT_EQ(status_as(host), 403) << host;
  }
  EXPECT_EQ(Get("/incident/1", {"DELETE"}).status, 405);
  EXPECT_EQ(Get("/sign-in", {.method = "POST", .body = "token=x"}).status, 401);
  EXPECT_EQ(Get("/incidents", {.method = "POST", .body = "do=ack"}).status, 405);
}

TEST_F(WebServerTest, AnExceptionIsLoggedEvenIfTheErrorPageFailsToo) {
  WebContext context = Context();
  context.store_state = []() -> StoreState { throw std::runtime_error("out of memory"); };
  server_.emplace(WebSettings{"127.0.0.1"}, context);
  EXPECT_EQ(Get("/incidents").status, 503);
  EXPECT_EQ(Get("/style.css").status, 200);
  server_.reset();
  EXPECT_THAT(log_text_.str(), HasSubstr("cannot serve /incidents: out of memory"));
}

TEST_F(WebServerTest, AStoreThatCannotWriteSaysSoOnEveryPage) {
  Take(Runs(20, 100));
  Take(Runs(4, 110));
  EXPECT_THAT(Get("/").body, Not(HasSubstr("store has a problem")));
  EXPECT_THAT(Get("/metrics").body, HasSubstr("\nbenchwatch_store_writable 1\n"));

  store_state_.write_failure = "/<state>/benchwatch.db: the disk is full";
  for (const char* target : {"/", "/incidents", "/incident/1", "/series/1", "/host?name=rig-07",
                             "/nothing", "/?page=x"}) {
    EXPECT_THAT(Get(target).body,
                AllOf(HasSubstr("Results and incidents may be missing"),
                      HasSubstr("nothing can be stored: /&lt;state&gt;/benchwatch.db: the disk")))
        << target;
  }
  EXPECT_THAT(Get("/metrics").body, HasSubstr("\nbenchwatch_store_writable 0\n"));
  EXPECT_EQ(Get("/healthz").status, 503);

  Serve({.needs_token = true});
  EXPECT_THAT(Get("/").body, AllOf(HasSubstr("Sign in"), HasSubstr("nothing can be stored"),
                                   Not(HasSubstr("benchwatch.db"))));
}

TEST_F(WebServerTest, DamageFailsTheHealthCheckWithARemedyAndAFullSizeCapDoesNot) {
  store_state_.size_problem = "over the size cap";
  EXPECT_EQ(Get("/healthz").status, 200);
  EXPECT_THAT(Get("/").body, AllOf(HasSubstr("size cap"), Not(HasSubstr("may be missing"))));

  store_state_.damage = "a bad page";
  const Reply health = Get("/healthz");
  EXPECT_EQ(health.status, 503);
  EXPECT_THAT(health.body, HasSubstr("benchwatchd --restore"));
  EXPECT_THAT(Get("/metrics").body, HasSubstr("\nbenchwatch_store_damaged 1\n"));
}

TEST_F(WebServerTest, RangesAreIgnoredAndAssetsAreCached) {
  const Reply script = Get("/script.js", {.headers = {{"Accept-Encoding", "br, gzip"}}});
  EXPECT_EQ(script.headers.at("Content-Encoding"), "gzip");
  EXPECT_EQ(Get("/script.js", {.headers = {{"Range", "bytes=5-9"}}}).body, script.body);
  EXPECT_EQ(Get("/script.js", {.headers = {{"If-None-Match", script.headers.at("ETag")}}}).status,
            304);
}

TEST_F(WebServerTest, ATokenIsExchangedForACookieOverTlsUntilItIsRevoked) {
  if (!Installed("openssl")) GTEST_SKIP() << "Debian's openssl is not installed";
  const std::string certificate = folder_.File("certificate.pem");
  const std::string key = folder_.File("key.pem");
  ASSERT_EQ(Execute({*Installed("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt",
                     "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=127.0.0.1", "-addext",
                     "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key})
                .status,
            0);
  Serve({.certificate_file = certificate, .key_file = key, .needs_token = true});
  Take(Runs(3, 100));
  const auto get = [&](const std::string& target, const TextMap& headers = {}) {
    return Get(target, {.headers = headers, .trusted_certificate = certificate});
  };
  const auto post = [&](const std::string& target, const std::string& form,
                        const char* site = "same-origin") {
    return Get(target,
               {"POST",
                {{"Content-Type", "application/x-www-form-urlencoded"}, {"Sec-Fetch-Site", site}},
                form,
                certificate});
  };
  for (const char* target : {"/", "/series/1", "/series/1.csv", "/metrics", "/host?name=rig-07"}) {
    EXPECT_EQ(get(target).status, 401) << target;
  }
  EXPECT_EQ(get("/healthz").status, 200);
  EXPECT_THAT(get("/series/1?y=zero").body, HasSubstr("name=\"next\" value=\"series/1?y=zero\""));
  EXPECT_THAT(post("/sign-in", "token=guess").body, HasSubstr("That token is unknown"));

  const std::string form = "token=s3cret%3B+%22x%22&next=";
  EXPECT_EQ(post("/sign-in", form, "cross-site").status, 403);
  EXPECT_EQ(post("/sign-in", form + "//other.example").headers["Location"], ".///other.example");
  EXPECT_EQ(post("/sign-in", form + "a%0D%0Ab").headers["Location"], "./");
  Reply welcome = post("/sign-in", form + "series/1");
  EXPECT_EQ(welcome.headers["Location"], "./series/1");
  EXPECT_THAT(welcome.headers["Set-Cookie"], HasSubstr("; HttpOnly; SameSite=Lax; Secure"));
  const TextMap cookie{{"Cookie", "a=b; " + Split(welcome.headers["Set-Cookie"], ";").at(0)}};
  EXPECT_THAT(get("/series/1", cookie).body, HasSubstr("rig-07"));
  EXPECT_EQ(get("/metrics", {{"Authorization", "Bearer s3cret; \"x\""}}).status, 200);
  EXPECT_THAT(post("/sign-out", "").headers["Set-Cookie"], HasSubstr("=; Max-Age=0"));

  revoked_ = true;
  EXPECT_EQ(get("/series/1", cookie).status, 401);
}

TEST_F(WebServerTest, ItRefusesToShareAPortOrToStartWithoutItsCertificate) {
  EXPECT_THAT(ErrorOf([this] {
                const WebServer second({"127.0.0.1", server_->port()}, Context());
              }),
              HasSubstr("the dashboard cannot listen here: Address already in use"));
  EXPECT_THAT(ErrorOf([this] { Serve({.certificate_file = "none.pem", .key_file = "key.pem"}); }),
              StartsWith("none.pem: the dashboard cannot use this certificate"));
}

}  // namespace
}  // namespace benchwatch::daemon::web_server_test
