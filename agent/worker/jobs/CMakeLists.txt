benchwatch_library(worker_jobs
  SOURCES gemm.cc run_job.cc sampler.cc transfer.cc
  PUBLIC worker_devices)
