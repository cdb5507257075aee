benchwatch_library(core_analysis
  PUBLIC core_model)
target_include_directories(core_analysis SYSTEM PRIVATE ${BENCHWATCH_BOOST_INCLUDE})
