benchwatch_library(core_report
  PUBLIC core_job core_json
  PRIVATE core_analysis)

add_subdirectory(html)
add_subdirectory(comparison)
add_subdirectory(verdict)
add_subdirectory(document)
