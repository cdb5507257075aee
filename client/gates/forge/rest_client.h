#pragma once

#include <string>
#include <vector>

#include "core/json/json.h"

namespace benchwatch::client {

struct RestReply {
  int status = 0;  // 0 if no answer came, and then `body` says why.
  std::string body;
  TextMap headers;  // By their names in lower case.

  [[nodiscard]] bool is_ok() const { return status / 100 == 2; }
  // Null unless the body is JSON.
  [[nodiscard]] Json json() const;
  // The address with rel="next" in the Link header. Empty on the last page.
  [[nodiscard]] std::string next_link() const;
};

// Calls one server's REST API. The headers hold a secret, so they never go to any other server,
// wherever a redirect or a link points.
class RestClient {
 public:
  RestClient(const std::string& api, std::vector<std::string> headers);

  // `url` is a whole address. A null `body` is not sent.
  [[nodiscard]] RestReply Call(const std::string& method, std::string url,
                               const Json& body = {}) const;

 private:
  [[nodiscard]] RestReply CallOnce(const std::string& method, const std::string& url,
                                   const Json& body, std::string& redirect) const;

  std::string origin_;
  std::vector<std::string> headers_;
};

}  // namespace benchwatch::client
