benchwatch_library(client_commands
  PUBLIC core_comparison_report core_git core_launch core_qualify core_report core_rpc core_sql
         core_repository core_verdict_report jobs_kinds
  PRIVATE absl::strings CURL::libcurl)
# The commands only pass results on, so more optimisation would only slow the build.
target_compile_options(client_commands PRIVATE -Og)
benchwatch_program(benchwatch client
  SOURCES main.cc
  PRIVATE client_commands)
