benchwatch_library(core_report
  SOURCES detection_text.cc distance_summary.cc history_text.cc incident_text.cc plot.cc
          run_text.cc status_text.cc table.cc
  PUBLIC core_jobspec
  PRIVATE core_analysis)
