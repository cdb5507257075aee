benchwatch_library(daemon_access
  PUBLIC daemon_queries core_rpc)
