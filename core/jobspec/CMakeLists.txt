benchwatch_library(core_jobspec
  SOURCES assignment.cc command_spec.cc distance_spec.cc fst_collection.cc gemm_spec.cc
          gpu_visibility.cc job.cc latency_spec.cc output_keys.cc sampling.cc shell_words.cc step.cc
          suite.cc transfer_check.cc transfer_line.cc transfer_presets.cc transfer_series.cc
          transfer_settings.cc transfer_spec.cc
  PUBLIC core_model)
