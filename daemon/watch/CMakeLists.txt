benchwatch_library(daemon_watch
  SOURCES dating.cc decisions.cc host_watch.cc ingest.cc orders.cc queries.cc retention.cc
          roster.cc routing.cc stored_casebook.cc stored_records.cc watch_cache.cc watcher.cc
  PUBLIC daemon_store)
