benchwatch_library(daemon_access
  PUBLIC daemon_watch core_rpc)
