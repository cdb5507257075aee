add_subdirectory(worker)

benchwatch_library(agent_parts
  SOURCES config.cc extra_runs.cc memory.cc outbox.cc plan.cc runner.cc schedule.cc uplink.cc
  PUBLIC core_launch core_wire
  PRIVATE core_formats)
benchwatch_program(benchwatch-agent agent
  SOURCES main.cc
  PRIVATE agent_parts)
add_dependencies(benchwatch-agent benchwatch-worker)
