benchwatch_library(daemon_access
  SOURCES gatekeeper.cc throttle.cc tls.cc
  PUBLIC daemon_watch core_wire)
