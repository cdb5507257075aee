benchwatch_library(core_repository
  PUBLIC core_bisect core_git core_job
  PRIVATE core_convert proto_messages)
