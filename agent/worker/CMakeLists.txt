add_subdirectory(devices)
add_subdirectory(jobs)

benchwatch_program(benchwatch-worker agent
  SOURCES main.cc
  PRIVATE worker_jobs core_formats)
if(BENCHWATCH_HAVE_CUDA)
  add_dependencies(benchwatch-worker cuda)
endif()
