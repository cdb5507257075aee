benchwatch_library(core_comparison_report
  PUBLIC core_compare core_import
  PRIVATE core_html core_report)
target_compile_options(core_comparison_report PRIVATE -Og)
benchwatch_embed(core_comparison_report
  kComparisonPage page.html
  kComparisonEmail email.html)
