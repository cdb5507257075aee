# A folder may depend only on those above it.
add_subdirectory(store)
add_subdirectory(watch)
add_subdirectory(notify)
add_subdirectory(rpc)

benchwatch_library(daemon_config
  SOURCES config.cc
  PUBLIC daemon_notify daemon_watch core_wire)
benchwatch_program(benchwatchd daemon
  SOURCES main.cc
  PRIVATE daemon_config daemon_rpc)
