benchwatch_tests(client_tests
  PRIVATE core_comparison_report)
add_dependencies(client_tests programs)
