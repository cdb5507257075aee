benchwatch_library(daemon_watch
  SOURCES incident_keeper.cc ingest.cc queries.cc replay.cc roster.cc
  PUBLIC daemon_store)
