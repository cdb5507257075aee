benchwatch_library(core_git
  PUBLIC core_model core_os)
