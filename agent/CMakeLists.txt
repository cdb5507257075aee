add_subdirectory(worker)
add_subdirectory(sharing)

benchwatch_library(agent_parts
  SOURCES budget.cc config.cc enrolment.cc extra_runs.cc inbox.cc local_machine.cc memory.cc
          node_service.cc outbox.cc plan.cc runner.cc schedule.cc uplink.cc
  PUBLIC agent_sharing core_launch core_wire)
benchwatch_program(benchwatch-agent agent
  SOURCES main.cc
  PRIVATE agent_parts)
add_dependencies(benchwatch-agent benchwatch-worker)
