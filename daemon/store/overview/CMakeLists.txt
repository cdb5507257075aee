benchwatch_library(daemon_overview
  PUBLIC daemon_store
  PRIVATE core_convert core_json)
target_compile_options(daemon_overview PRIVATE -O1)
