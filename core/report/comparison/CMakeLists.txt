set(sources charts.cc comparison_html.cc comparison_json.cc comparison_text.cc gemm_table.cc
            markdown.cc phrases.cc pull_request.cc)
benchwatch_library(core_comparison_report
  SOURCES ${sources}
  PUBLIC core_comparison core_formats
  PRIVATE core_html core_report)
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -Og)
benchwatch_embed(core_comparison_report
  kComparisonPage page.html
  kComparisonEmail email.html)
