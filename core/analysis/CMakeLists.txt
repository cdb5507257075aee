benchwatch_library(core_analysis
  SOURCES clear_step.cc detector.cc differences.cc distributions.cc evidence.cc grouping.cc
          incident_keeper.cc intermittent_watch.cc judge.cc lasting_step.cc level_watch.cc
          outcome_watch.cc peer_tracker.cc peers.cc point.cc replay.cc revision.cc rules.cc
          run_window.cc series_watch.cc slow_run_history.cc start_search.cc statistics.cc
  PUBLIC core_model)
target_include_directories(core_analysis SYSTEM PRIVATE ${BENCHWATCH_BOOST_INCLUDE})
