benchwatch_library(core_jobspec
  PUBLIC core_model)
