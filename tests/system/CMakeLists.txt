benchwatch_tests(system_tests
  SOURCES access_test.cc client_test.cc gpu_sharing_test.cc monitor_test.cc operation_test.cc
          reliability_test.cc run_test.cc
  PRIVATE core_wire proto)
target_compile_definitions(system_tests PRIVATE CMAKE_PROGRAM="${CMAKE_COMMAND}")
add_dependencies(system_tests programs)
