benchwatch_library(core_analysis
  PUBLIC core_model
  PRIVATE core_convert proto_messages)
target_include_directories(core_analysis SYSTEM PRIVATE ${BENCHWATCH_BOOST_INCLUDE})
