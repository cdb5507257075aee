benchwatch_library(core_model
  PUBLIC core_config
  PRIVATE jobs_result_rules)
