benchwatch_tests(system_tests
  SOURCES client_test.cc monitor_test.cc run_test.cc
  PRIVATE core_wire)
add_dependencies(system_tests programs)
