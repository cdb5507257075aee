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
        "INSERT INTO tokens (hash, name, role, created, expires) VALUES (?, ?, ?, ?, ?)", hash,
        token.name, token.role, token.created, token.expires);
  }

  void Revoke(std::int64_t id, TimePoint now) {
    database_.Execute("UPDATE tokens SET revoked = ? WHERE id = ?", now, id);
  }

  [[nodiscard]] std::map<std::string, Token> All() const {
    std::map<std::string, Token> tokens;
    for (Query row =
             database_.Select("SELECT hash, id, name, role, created, expires, revoked FROM tokens");
         row.Next();) {
      tokens[row.Text("hash")] = {.id = row.Integer("id"),
                                  .name = row.Text("name"),
                                  .role = row.As<Role>("role"),
                                  .created = row.Time("created"),
                                  .expires = row.OptionalTime("expires"),
                                  .revoked = row.OptionalTime("revoked")};
    }
    return tokens;
  }
};

}  // namespace benchwatch::daemon
