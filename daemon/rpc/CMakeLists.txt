benchwatch_library(daemon_rpc
  SOURCES agent_service.cc monitor_service.cc server.cc
  PUBLIC daemon_watch core_wire
  PRIVATE proto)
