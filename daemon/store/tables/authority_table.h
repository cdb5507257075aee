#pragma once

#include <string>

#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// The key and the certificate of the authority that all daemons share, as in the file
// authority.key. Only a store in PostgreSQL has this table.
class AuthorityTable : public TableBase {
 public:
  using TableBase::TableBase;

  // Empty if there is none yet.
  [[nodiscard]] std::string Get() const {
    return database_.Text("SELECT pem FROM benchwatch_authority");
  }

  void Add(const std::string& pem) {
    database_.Execute("INSERT INTO benchwatch_authority VALUES (?)", pem);
  }
};

}  // namespace benchwatch::daemon
