benchwatch_library(core_comparison
  SOURCES comparison.cc evidence.cc labels.cc machines.cc matching.cc
  PUBLIC core_analysis)
