benchwatch_library(client_common
  SOURCES common.cc decide.cc
  PUBLIC core_formats core_wire)

add_subdirectory(admin)
add_subdirectory(results)

benchwatch_program(benchwatch client
  SOURCES accept.cc ack.cc actions.cc demo.cc detect.cc exclude.cc history.cc incidents.cc
          local.cc local_monitor.cc main.cc mute.cc redate.cc retire.cc run.cc run_options.cc
          show.cc status.cc
  PRIVATE client_admin client_results core_analysis core_launch core_report)
