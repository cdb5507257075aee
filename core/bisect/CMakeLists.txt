benchwatch_library(core_bisect
  PUBLIC core_analysis)
