benchwatch_library(client_common
  SOURCES common.cc
  PUBLIC core_formats core_wire)

add_subdirectory(results)

benchwatch_program(benchwatch client
  SOURCES demo.cc history.cc incidents.cc local.cc local_monitor.cc main.cc run.cc run_options.cc
          status.cc
  PRIVATE client_results core_launch core_report)
