benchwatch_library(core_report
  PUBLIC core_jobspec
  PRIVATE core_analysis)

add_subdirectory(html)
add_subdirectory(comparison)
