benchwatch_library(core_os
  PUBLIC core_base)
set_source_files_properties(environment.cc PROPERTIES
  COMPILE_DEFINITIONS BENCHWATCH_VERSION="${PROJECT_VERSION}")
