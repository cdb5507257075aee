benchwatch_library(daemon_store
  PUBLIC core_analysis core_sql
  PRIVATE core_convert core_json proto_messages absl::cleanup absl::hash absl::strings
          ${CMAKE_DL_LIBS})

add_subdirectory(overview)
add_subdirectory(postgres)
