#pragma once

#include <string>
#include <vector>

#include "core/sql/postgres/copy_format.h"
#include "core/sql/sql_database.h"

namespace benchwatch::daemon {

// One table of the store, as the catalogs of the two databases describe it.
struct TableLayout {
  struct Column {
    std::string name;
    postgres::ColumnType type;
    bool is_packed = false;  // SQLite holds hexadecimal text in it as a blob; see CompactText.
  };

  // The names of all columns, with commas.
  [[nodiscard]] std::string ColumnList() const;

  std::string name;
  std::string postgres_name;
  std::vector<Column> columns;   // Without the generated ones.
  std::vector<std::string> key;  // The columns of SQLite's primary key.
};

// Every table of the store, by name. Throws StoreError if a table of `sqlite` is missing in
// `postgres` or has other columns there. Further tables in PostgreSQL's schema are not the store's.
std::vector<TableLayout> ReadTableLayouts(const SqlDatabase& sqlite, const SqlDatabase& postgres);

}  // namespace benchwatch::daemon
