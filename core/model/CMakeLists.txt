benchwatch_library(core_model
  SOURCES action.cc diagnosis.cc incident.cc incident_wording.cc measurement.cc pattern.cc series.cc
          token.cc wording.cc
  PUBLIC core_base)
