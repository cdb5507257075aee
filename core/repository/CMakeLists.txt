benchwatch_library(core_repository
  PUBLIC core_bisect core_git core_job
  PRIVATE core_convert proto_messages)
# This code waits for git and for builds, so more optimisation would only slow the build.
target_compile_options(core_repository PRIVATE -Og)
