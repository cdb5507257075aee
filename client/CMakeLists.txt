benchwatch_program(benchwatch client
  SOURCES common.cc demo.cc export.cc history.cc incidents.cc local.cc local_monitor.cc main.cc
          run.cc run_options.cc status.cc submit.cc
  PRIVATE core_formats core_launch core_report core_wire)
