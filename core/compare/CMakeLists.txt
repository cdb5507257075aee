benchwatch_library(core_compare
  PUBLIC core_analysis)
