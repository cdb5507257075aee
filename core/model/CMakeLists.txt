benchwatch_library(core_model
  SOURCES incident.cc measurement.cc series.cc wording.cc
  PUBLIC core_base)
