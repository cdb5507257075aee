benchwatch_library(core_analysis
  SOURCES detector.cc distributions.cc grouping.cc series_watch.cc statistics.cc
  PUBLIC core_model)
target_include_directories(core_analysis SYSTEM PRIVATE ${BENCHWATCH_BOOST_INCLUDE})
