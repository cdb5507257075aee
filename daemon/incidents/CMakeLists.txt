benchwatch_library(daemon_incidents
  PUBLIC daemon_store)
