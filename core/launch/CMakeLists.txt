benchwatch_library(core_launch
  PUBLIC core_json core_jobspec)
