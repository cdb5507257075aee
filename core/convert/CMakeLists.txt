benchwatch_library(core_convert
  PUBLIC core_model
  PRIVATE proto_messages)
