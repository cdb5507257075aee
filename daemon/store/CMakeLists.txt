benchwatch_library(daemon_store
  SOURCES change_table.cc host_table.cc incident_table.cc notice_table.cc readers.cc run_table.cc
          schema.cc series_table.cc store.cc text_table.cc writer.cc
  PUBLIC core_analysis
  PRIVATE core_formats)
