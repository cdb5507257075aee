benchwatch_library(core_launch
  SOURCES launcher.cc
  PUBLIC core_jobspec
  PRIVATE core_formats)
