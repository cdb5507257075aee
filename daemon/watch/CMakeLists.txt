benchwatch_library(daemon_watch
  PUBLIC daemon_store)
