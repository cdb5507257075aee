benchwatch_tests(system_tests
  PRIVATE core_repository core_rpc proto_kubelet proto_services)
target_compile_definitions(system_tests PRIVATE CMAKE_PROGRAM="${CMAKE_COMMAND}")
add_dependencies(system_tests instant_worker packaged)
