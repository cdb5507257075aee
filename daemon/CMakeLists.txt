# A folder may depend only on those above it.
add_subdirectory(store)
add_subdirectory(watch)
add_subdirectory(access)
add_subdirectory(notify)
add_subdirectory(rpc)
add_subdirectory(web)

benchwatch_library(daemon_config
  SOURCES config.cc
  PUBLIC daemon_access daemon_notify)
benchwatch_program(benchwatchd daemon
  SOURCES main.cc serve.cc
  PRIVATE daemon_config daemon_rpc daemon_web)
