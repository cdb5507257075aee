benchwatch_library(core_sql
  PUBLIC core_base
  PRIVATE SQLite::SQLite3)
