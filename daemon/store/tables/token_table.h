#pragma once

#include <map>
#include <string>

#include "core/model/token.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// Tokens, by the SHA-256 of their secrets. Tokens are revoked, but never deleted.
class TokenTable : public TableBase {
 public:
  using TableBase::TableBase;

  // Ignores the token's id, and returns the one that it gets.
  std::int64_t Add(const std::string& hash, const Token& token) {
    return database_.Insert(
        "INSERT INTO tokens (hash, name, role, created, expires, replaces) "
        "VALUES (?, ?, ?, ?, ?, ?) RETURNING id",
        hash, token.name, token.role, token.created, token.expires, token.replaces);
  }

  void Revoke(std::int64_t id, TimePoint now) {
    database_.Execute("UPDATE tokens SET revoked = ? WHERE id = ?", now, id);
  }

  void AskForRotation(std::int64_t id, TimePoint now) {
    database_.Execute("UPDATE tokens SET rotation_asked = ? WHERE id = ?", now, id);
  }

  // The id of the token that the agent of `host` is asked to replace, or else 0.
  [[nodiscard]] std::int64_t ToReplace(const std::string& host) const {
    constexpr std::string_view kSql =
        "SELECT id FROM tokens WHERE name = ? AND rotation_asked IS NOT NULL AND revoked IS NULL "
        "ORDER BY id DESC LIMIT 1";
    return database_.Integer(kSql, host).value_or(0);
  }

  [[nodiscard]] std::map<std::string, Token> All() const {
    std::map<std::string, Token> tokens;
    for (Query row = database_.Select("SELECT hash, id, name, role, created, expires, revoked, "
                                      "rotation_asked, replaces FROM tokens");
         row.Next();) {
      tokens[row.Text("hash")] = {.id = row.Integer("id"),
                                  .name = row.Text("name"),
                                  .role = row.As<Role>("role"),
                                  .created = row.Time("created"),
                                  .expires = row.OptionalTime("expires"),
                                  .revoked = row.OptionalTime("revoked"),
                                  .rotation_asked = row.OptionalTime("rotation_asked"),
                                  .replaces = row.Integer("replaces")};
    }
    return tokens;
  }
};

}  // namespace benchwatch::daemon
