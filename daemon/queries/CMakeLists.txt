benchwatch_library(daemon_queries
  PUBLIC daemon_ingest daemon_overview)
