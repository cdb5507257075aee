benchwatch_library(daemon_store
  PUBLIC core_analysis core_sql
  PRIVATE core_json)

add_subdirectory(overview)
