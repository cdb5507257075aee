#pragma once

#include <map>
#include <string>

#include "core/model/token.h"
#include "core/sql/sqlite.h"

namespace benchwatch::daemon {

// Tokens, by the SHA-256 of their secrets. None is ever deleted.
class TokenTable {
 public:
  explicit TokenTable(Database& database) : database_(database) {}

  // Ignores the token's id, and returns the one that it gets.
  std::int64_t Add(const std::string& hash, const Token& token) {
    return database_.Insert(
        "INSERT INTO tokens (hash, name, role, created, expires) VALUES (?, ?, ?, ?, ?)", hash,
        token.name, static_cast<int>(token.role), token.created, token.expires);
  }

  void Revoke(std::int64_t id, TimePoint now) {
    database_.Execute("UPDATE tokens SET revoked = ? WHERE id = ?", now, id);
  }

  [[nodiscard]] std::map<std::string, Token> All() const {
    std::map<std::string, Token> tokens;
    for (Query row =
             database_.Select("SELECT hash, id, name, role, created, expires, revoked FROM tokens");
         row.Next();) {
      tokens[row.Text(0)] = {row.Integer(1), row.Text(2),         static_cast<Role>(row.Integer(3)),
                             row.Time(4),    row.OptionalTime(5), row.OptionalTime(6)};
    }
    return tokens;
  }

 private:
  Database& database_;
};

}  // namespace benchwatch::daemon
