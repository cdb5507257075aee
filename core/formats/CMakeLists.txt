set(readers
  babelstream benchmark_tools blas_bench cluster_log debug_messages formats google_benchmark
  google_benchmark_tables hyperfine json_values nccl_run nccl_tests nccl_tests_json nvbandwidth
  nvbench pytest_benchmark rccl_tests_report records regex result_csv result_line rrperf
  rrperf_folder source spellings supplements tool_csv transferbench transferbench_tables yaml)
list(TRANSFORM readers REPLACE ".+" "readers/\\0.cc")

benchwatch_library(core_formats
  SOURCES content_id.cc json.cc measurement_csv.cc measurement_json.cc node_messages.cc
          reading_settings.cc result_file.cc result_stream.cc result_tree.cc series_joins.cc
          stored_json.cc text_pieces.cc view_json.cc worker_messages.cc ${readers}
  PUBLIC core_jobspec
  PRIVATE nlohmann_json::nlohmann_json ${BENCHWATCH_YAML})
# Their time goes into the libraries that they call, so optimising them only slows the build.
set_source_files_properties(${readers} PROPERTIES COMPILE_OPTIONS -Og)
