benchwatch_tests(worker_tests
  PRIVATE core_analysis worker_parts)
