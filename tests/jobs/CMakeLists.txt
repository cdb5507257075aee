benchwatch_tests(jobs_tests
  PRIVATE proto_messages worker_parts)
