benchwatch_tests(docs_tests
  PRIVATE jobs_kinds)
add_dependencies(docs_tests programs)
