benchwatch_library(core_sql
  PUBLIC core_base
  PRIVATE absl::cleanup SQLite::SQLite3)

add_subdirectory(postgres)
