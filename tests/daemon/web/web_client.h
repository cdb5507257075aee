#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/json/json.h"
#include "core/os/process.h"
#include "core/os/temporary_folder.h"

namespace benchwatch::daemon {

struct Reply {
  int status = 0;  // 0 if none came.
  std::string body;
  TextMap headers;
};

struct Call {
  std::string method = "GET";
  TextMap headers;
  std::string body;
  std::string trusted_certificate;  // A file. With it, the call uses TLS.
};

// To a server of the test's own, on loopback. `target` is sent as it is.
Reply Fetch(int port, const std::string& target, const Call& call = {});

// The port that follows `prefix` in a program's log, once it is there. Throws Error if it never is.
int PortInLog(const std::string& file, const std::string& prefix);

// Where one of Debian's programs is, if it is installed.
std::optional<std::string> Installed(const std::string& program);

// Headless Chromium, which can reach only loopback. Calls throw Error if they fail.
class Browser {
 public:
  Browser();

  void Open(const std::string& url);
  // These two hold for the pages that are opened afterwards too.
  void BecomePhone();
  void SetTimeZone(const std::string& zone);
  // The result of a JavaScript expression in the page.
  Json Evaluate(const std::string& expression);
  // Whether the expression becomes true.
  [[nodiscard]] bool Sees(const std::string& expression);

  // Each acts on the first element that matches a CSS selector.
  void Click(const std::string& selector);
  void Type(const std::string& selector, const std::string& keys);
  // Between two distances to the right of its centre.
  void Drag(const std::string& selector, int from, int to);

  // Script errors, failed loads and breaches of the content policy, since the last call.
  std::vector<std::string> Complaints();

 private:
  Json Post(const std::string& path, const Json& body);
  void WithElement(const std::string& selector, const std::function<void(const Json&)>& act);

  TemporaryFolder folder_;
  ChildProcess driver_;
  int port_;
  std::string session_ = "/session";
};

}  // namespace benchwatch::daemon
