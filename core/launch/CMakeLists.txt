benchwatch_library(core_launch
  PUBLIC core_job core_json
  PRIVATE core_convert proto_messages)
