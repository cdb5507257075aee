benchwatch_library(core_launch
  SOURCES launcher.cc worker_process.cc
  PUBLIC core_formats)
