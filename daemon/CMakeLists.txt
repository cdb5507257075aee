# A folder may depend only on those above it.
add_subdirectory(store)
add_subdirectory(incidents)
add_subdirectory(ingest)
add_subdirectory(queries)
add_subdirectory(questions)
add_subdirectory(access)
add_subdirectory(notify)
add_subdirectory(rpc)
add_subdirectory(web)

benchwatch_library(daemon_service
  PUBLIC daemon_notify daemon_rpc daemon_web
  PRIVATE jobs_kinds ${BENCHWATCH_SYSTEMD})
# This code only reads the config and starts the parts.
target_compile_options(daemon_service PRIVATE -Og)
benchwatch_program(benchwatchd daemon
  SOURCES main.cc
  PRIVATE daemon_service)
