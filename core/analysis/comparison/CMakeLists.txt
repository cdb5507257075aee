benchwatch_library(core_comparison
  SOURCES baseline_scope.cc cards.cc comparison.cc evidence.cc gate.cc labels.cc machines.cc
          matching.cc
  PUBLIC core_analysis)
