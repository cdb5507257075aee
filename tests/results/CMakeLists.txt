benchwatch_tests(result_tests
  SOURCES result_file_test.cc
  PRIVATE core_formats)
add_dependencies(result_tests programs)
