benchwatch_library(core_analysis
  SOURCES detector.cc differences.cc distributions.cc evidence.cc grouping.cc incident_keeper.cc
          judge.cc level_watch.cc outcome_watch.cc peer_tracker.cc peers.cc point.cc replay.cc
          revision.cc rules.cc run_window.cc series_watch.cc start_search.cc statistics.cc
  PUBLIC core_model)
target_include_directories(core_analysis SYSTEM PRIVATE ${BENCHWATCH_BOOST_INCLUDE})
