benchwatch_library(core_config
  PUBLIC core_os
  PRIVATE absl::strings CLI11::CLI11 tomlplusplus::tomlplusplus)
# This runs once at start-up, and optimising it would take longer than any other file.
set_source_files_properties(command_line.cc PROPERTIES COMPILE_OPTIONS -O0)
