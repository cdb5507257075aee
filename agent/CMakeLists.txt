add_subdirectory(sharing)
add_subdirectory(watch)
add_subdirectory(kubernetes)

benchwatch_library(agent_parts
  PUBLIC agent_kubernetes agent_sharing agent_watch core_launch core_qualify core_repository core_rpc
         core_sql jobs_kinds
  PRIVATE core_convert proto_messages ${BENCHWATCH_SYSTEMD})
benchwatch_program(benchwatch-agent agent
  SOURCES main.cc
  PRIVATE agent_parts)
add_dependencies(benchwatch-agent benchwatch-worker)
