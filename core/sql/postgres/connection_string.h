#pragma once

#include <map>
#include <string>

namespace benchwatch::postgres {

// A libpq connection string, as "key=value" pairs or as a URI.
class ConnectionString {
 public:
  // Throws InputError, which repeats nothing of `text`, because any part may be the password.
  explicit ConnectionString(const std::string& text);

  [[nodiscard]] const std::map<std::string, std::string>& options() const { return options_; }

  // "PostgreSQL (host=db dbname=benchwatch)". It has no secret.
  [[nodiscard]] std::string Describe() const;

 private:
  std::map<std::string, std::string> options_;
};

}  // namespace benchwatch::postgres
