set(sources admission.cc check.cc commands.cc compare.cc export.cc import.cc judging.cc progress.cc
            sending.cc sides.cc spool.cc stored.cc submit.cc unused_flags.cc)
benchwatch_library(client_results
  SOURCES ${sources}
  PUBLIC client_common
  PRIVATE core_comparison_report)
# They only pass results on, so optimising them would only slow the build.
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -Og)
