#include "tests/daemon/web/web_client.h"

#include <fmt/core.h>
#include <httplib.h>

#include "core/base/error.h"
#include "tests/support/helpers.h"

namespace benchwatch::daemon {
namespace {

std::string PathOf(const Json& element) {
  return "/element/" + element.Members().at(0).second.AsText();
}

}  // namespace

Reply Fetch(int port, const std::string& target, const Call& call) {
  const bool tls = !call.trusted_certificate.empty();
  httplib::Client client(fmt::format("{}://127.0.0.1:{}", tls ? "https" : "http", port));
  client.set_url_encode(false);
  client.set_read_timeout(2min);
  if (tls) client.set_ca_cert_path(call.trusted_certificate);
  httplib::Request request;
  request.method = call.method;
  request.path = target;
  request.headers = {call.headers.begin(), call.headers.end()};
  request.body = call.body;
  const httplib::Result result = client.send(request);
  if (!result) return {};
  return {result->status, result->body, {result->headers.begin(), result->headers.end()}};
}

int PortInLog(const std::string& file, const std::string& prefix) {
  std::string log;
  if (!Eventually([&] {
        log = ReadTextFile(file);
        return log.find('\n', log.find(prefix)) != std::string::npos;
      })) {
    throw Error(file, {"no port is named: " + log});
  }
  return std::stoi(log.substr(log.find(prefix) + prefix.size()));
}

std::optional<std::string> Installed(const std::string& program) {
  const std::string path = "/usr/bin/" + program;
  return access(path.c_str(), X_OK) == 0 ? std::optional(path) : std::nullopt;
}

Browser::Browser()
    : driver_({"/usr/bin/env", "HOME=" + folder_.path(), "TMPDIR=" + folder_.path(),
               Installed("chromedriver").value(), "--port=0"},
              {ChildProcess::Output::kToFile, folder_.File("log")}),
      port_(PortInLog(folder_.File("log"), "successfully on port ")) {
  // Its sandbox cannot start as root, or in a container.
  session_ += "/" + Post("", Json::Parse(R"({"capabilities": {"alwaysMatch": {
      "goog:loggingPrefs": {"browser": "WARNING"},
      "goog:chromeOptions": {"args": [
          "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
          "--window-size=1400,1200", "--no-proxy-server", "--disable-component-update",
          "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]}}}})",
                                         "capabilities"))["sessionId"]
                        .AsText();
}

void Browser::Open(const std::string& url) { Post("/url", Json::Object({{"url", url}})); }

void Browser::BecomePhone() {
  const Json screen =
      Json::Object({{"width", 375}, {"height", 700}, {"deviceScaleFactor", 1}, {"mobile", false}});
  Post("/goog/cdp/execute",
       Json::Object({{"cmd", "Emulation.setDeviceMetricsOverride"}, {"params", screen}}));
}

void Browser::SetTimeZone(const std::string& zone) {
  Post("/goog/cdp/execute", Json::Object({{"cmd", "Emulation.setTimezoneOverride"},
                                          {"params", Json::Object({{"timezoneId", zone}})}}));
}

Json Browser::Evaluate(const std::string& expression) {
  return Post("/execute/sync",
              Json::Object({{"script", "return " + expression}, {"args", Json::Array()}}));
}

bool Browser::Sees(const std::string& expression) {
  return Eventually([&] {
    bool holds = false;
    // It fails while one page gives way to the next.
    ErrorOf([&] { holds = Evaluate("Boolean(" + expression + ")").AsBoolean(); });
    return holds;
  });
}

void Browser::Click(const std::string& selector) {
  WithElement(selector,
              [this](const Json& element) { Post(PathOf(element) + "/click", Json::Object({})); });
}

void Browser::Type(const std::string& selector, const std::string& keys) {
  WithElement(selector, [&](const Json& element) {
    Post(PathOf(element) + "/value", Json::Object({{"text", keys}}));
  });
}

void Browser::Drag(const std::string& selector, int from, int to) {
  WithElement(selector, [&](const Json& element) {
    const auto move = [&element](int x) {
      return fmt::format(R"({{"type": "pointerMove", "origin": {}, "x": {}, "y": 0}})",
                         element.Dump(), x);
    };
    const std::string actions = fmt::format(R"({{"actions": [{{"type": "pointer", "id": "mouse",
        "actions": [{}, {{"type": "pointerDown", "button": 0}}, {}, {},
                    {{"type": "pointerUp", "button": 0}}]}}]}})",
                                            move(from), move((from + to) / 2), move(to));
    Post("/actions", Json::Parse(actions, "actions"));
  });
}

std::vector<std::string> Browser::Complaints() {
  return Post("/se/log", Json::Object({{"type", "browser"}})).AsTexts();
}

Json Browser::Post(const std::string& path, const Json& body) {
  const Reply reply =
      Fetch(port_, session_ + path, {"POST", {{"Content-Type", "application/json"}}, body.Dump()});
  if (reply.status != 200) throw Error(path, {"the browser refused: " + reply.body.substr(0, 500)});
  return Json::Parse(reply.body, path)["value"];
}

void Browser::WithElement(const std::string& selector,
                          const std::function<void(const Json&)>& act) {
  const auto attempt = [&] {
    act(Post("/element", Json::Object({{"using", "css selector"}, {"value", selector}})));
  };
  // The page may refresh itself between finding and acting.
  if (!ErrorOf(attempt).empty()) attempt();
}

}  // namespace benchwatch::daemon
