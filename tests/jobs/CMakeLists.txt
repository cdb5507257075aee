benchwatch_tests(jobs_tests
  PRIVATE worker_parts)
