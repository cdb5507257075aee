benchwatch_library(daemon_store
  SOURCES action_table.cc backup.cc change_table.cc checkpoint_table.cc context_table.cc facts.cc
          host_table.cc incident_table.cc notice_table.cc peer_table.cc readers.cc readings.cc run_table.cc
          sample_table.cc schema.cc series_table.cc store.cc suspicion_table.cc text_table.cc
          counter_table.cc damage_monitor.cc store_state.cc writer.cc
  PUBLIC core_analysis
  PRIVATE core_formats)
