#include "core/sql/postgres/connection_string.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <memory>
#include <vector>

#include "core/base/error.h"
#include "core/base/text.h"

namespace benchwatch::postgres {

ConnectionString::ConnectionString(const std::string& text) {
  const std::string trimmed(Trim(text));
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parsed(
      PQconninfoParse(trimmed.c_str(), nullptr), PQconninfoFree);
  if (!parsed || trimmed.empty()) {
    throw InputError({"this is not a connection string for PostgreSQL",
                      "write it like \"host=db dbname=benchwatch user=benchwatch\" or as a "
                      "postgresql:// URI; check the spelling of each key, and put a value with "
                      "spaces in single quotes; in a URI, write \"%\" as %25"});
  }
  for (const PQconninfoOption* option = parsed.get(); option->keyword != nullptr; ++option) {
    if (option->val == nullptr) continue;
    const std::string& value = options_[option->keyword] = option->val;
    // libpq takes the next pair for a value that is missing, and a pair after a semicolon for more
    // of the value. Its errors would then show the password.
    if (std::string_view(option->keyword) != "password" &&
        Lower(value).find("password=") != std::string::npos) {
      throw InputError(
          {fmt::format("the value of \"{}\" runs on into the password", option->keyword),
           "give every key a value, and separate the pairs with spaces"});
    }
  }
  for (const auto& [key, value] : options_) {
    if (key == "password" || !Lower(value).starts_with("postgres") ||
        value.find("://") == std::string::npos)
      continue;
    throw InputError({fmt::format("the value of \"{}\" is a URI", key),
                      "give the URI alone as the connection string"});
  }
  // libpq would take the rest of such a password for the host or the database, and show it.
  const std::size_t scheme_end = trimmed.find("://");
  if (!trimmed.starts_with("postgres") || scheme_end > trimmed.find('=')) return;
  const std::size_t first_mark = trimmed.find_first_of("/@", scheme_end + 3);
  const std::size_t last_at = trimmed.rfind('@');
  if (last_at != std::string::npos && last_at != first_mark) {
    throw InputError({"the URI for PostgreSQL has an \"@\" or a \"/\" in the wrong place",
                      "in a name or a password, write \"@\" as %40 and \"/\" as %2F"});
  }
}

std::string ConnectionString::Describe() const {
  std::vector<std::string> shown;
  for (const char* key : {"service", "host", "hostaddr", "port", "dbname"}) {
    const auto option = options_.find(key);
    if (option == options_.end()) continue;
    shown.push_back(fmt::format("{}={}", key, Printable(option->second)));
  }
  return shown.empty() ? "PostgreSQL" : fmt::format("PostgreSQL ({})", Join(shown, " "));
}

}  // namespace benchwatch::postgres
