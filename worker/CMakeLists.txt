add_subdirectory(devices)
add_subdirectory(telemetry)
add_subdirectory(jobs)

benchwatch_program(benchwatch-worker agent
  SOURCES main.cc
  PRIVATE worker_jobs core_launch)
add_dependencies(benchwatch-worker backends)
