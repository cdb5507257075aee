benchwatch_tests(result_tests
  SOURCES command_job_test.cc commands_test.cc comparison_test.cc property_test.cc
          result_file_test.cc rrperf_test.cc samples.cc tool_formats_test.cc
          result_stream_test.cc upload_test.cc cluster_log_test.cc nccl_tests_test.cc
          separate_runs_test.cc tool_verdicts_test.cc
  PRIVATE core_comparison_report)
add_dependencies(result_tests programs)

benchwatch_tests(gate_tests
  SOURCES gate_commands_test.cc gate_test.cc
  PRIVATE core_comparison_report)
add_dependencies(gate_tests programs)

# docs/importing.md says how to build and run it.
if(BENCHWATCH_SANITIZE MATCHES "fuzzer-no-link")
  add_executable(result_fuzzer)
  benchwatch_configure(result_fuzzer SOURCES result_fuzzer.cc PRIVATE core_formats)
  target_link_options(result_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
