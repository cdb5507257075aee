benchwatch_library(core_jobspec
  SOURCES assignment.cc gemm_spec.cc job.cc sampling.cc suite.cc transfer_spec.cc
  PUBLIC core_model)
