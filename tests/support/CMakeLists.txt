benchwatch_library(test_support
  PUBLIC core_import core_sql jobs_kinds GTest::gmock GTest::gtest_main
  PRIVATE PkgConfig::httplib SQLite::SQLite3)
target_compile_definitions(test_support PRIVATE
  TESTS_FOLDER="${PROJECT_SOURCE_DIR}/tests" PROGRAM_FOLDER="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
if(TARGET benchwatch-postgres)
  add_dependencies(test_support benchwatch-postgres)
endif()
