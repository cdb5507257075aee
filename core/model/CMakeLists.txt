benchwatch_library(core_model
  PUBLIC core_config)
