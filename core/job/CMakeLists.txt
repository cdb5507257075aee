benchwatch_library(core_job
  PUBLIC core_model)
