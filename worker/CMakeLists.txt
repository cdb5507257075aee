add_subdirectory(devices/gpu)
add_subdirectory(ucx)

file(GLOB sources CONFIGURE_DEPENDS devices/*.cc repository/*.cc telemetry/*.cc)
benchwatch_library(worker_parts
  SOURCES job_runner.cc nic_probe.cc ${sources}
  PUBLIC core_repository jobs_run
  PRIVATE core_analysis)
benchwatch_program(benchwatch-worker agent
  SOURCES main.cc
  PRIVATE worker_parts core_launch)
add_dependencies(benchwatch-worker backends)

# The module for Kubernetes and the tests' simulated backend link these files. With the others they
# would get Protobuf messages too, which a process may register only once.
set_source_files_properties(devices/cpu_queue.cc devices/kfd_topology.cc devices/system_facts.cc
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
