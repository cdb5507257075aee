benchwatch_library(worker_jobs
  PUBLIC worker_telemetry
  PRIVATE core_import ${BENCHWATCH_FST} ${BENCHWATCH_NUMA})
set_source_files_properties(distance_graph.cc PROPERTIES COMPILE_OPTIONS -O3)
# OpenFst 1.7's headers use what C++20 removed from std::allocator.
set_source_files_properties(openfst.cc PROPERTIES COMPILE_OPTIONS -std=c++17)
