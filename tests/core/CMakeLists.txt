benchwatch_tests(core_tests
  PRIVATE core_comparison_report core_launch core_report)
add_dependencies(core_tests programs)
