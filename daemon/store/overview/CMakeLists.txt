benchwatch_library(daemon_overview
  SOURCES fleet_queries.cc incident_queries.cc trace_queries.cc
  PUBLIC daemon_store
  PRIVATE core_formats)
target_compile_options(daemon_overview PRIVATE -O1)
