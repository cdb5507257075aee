benchwatch_library(worker_jobs
  SOURCES bench.cc command.cc command_output.cc distance.cc distance_graph.cc gemm.cc latency.cc
          openfst.cc sampler.cc transfer.cc transfer_rig.cc user_program.cc
  PUBLIC worker_telemetry
  PRIVATE core_formats ${BENCHWATCH_FST} ${BENCHWATCH_NUMA})
set_source_files_properties(distance_graph.cc PROPERTIES COMPILE_OPTIONS -O3)
# OpenFst 1.7's headers use what C++20 removed from std::allocator.
set_source_files_properties(openfst.cc PROPERTIES COMPILE_OPTIONS -std=c++17)
