add_subdirectory(devices/gpu)

file(GLOB sources CONFIGURE_DEPENDS devices/*.cc telemetry/*.cc)
benchwatch_library(worker_parts
  SOURCES job_runner.cc ${sources}
  PUBLIC jobs_run)
benchwatch_program(benchwatch-worker agent
  SOURCES main.cc
  PRIVATE worker_parts core_launch)
add_dependencies(benchwatch-worker backends)
