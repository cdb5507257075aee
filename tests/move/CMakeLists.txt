benchwatch_tests(move_tests
  PRIVATE daemon_store)
add_dependencies(move_tests programs)
