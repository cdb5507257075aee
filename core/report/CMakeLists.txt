benchwatch_library(core_report
  SOURCES history_text.cc incident_text.cc plot.cc run_text.cc status_text.cc table.cc
  PUBLIC core_model
  PRIVATE core_analysis core_jobspec)
