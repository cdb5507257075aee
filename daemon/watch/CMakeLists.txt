benchwatch_library(daemon_watch
  SOURCES decisions.cc host_watch.cc ingest.cc queries.cc roster.cc stored_casebook.cc
          stored_records.cc watch_cache.cc watcher.cc
  PUBLIC daemon_store)
