benchwatch_tests(agent_tests
  SOURCES config_test.cc extra_runs_test.cc foreign_processes_test.cc gpu_visibility_test.cc
          memory_test.cc outbox_test.cc runner_test.cc schedule_test.cc worker/devices_test.cc
          worker/gpu_recorder_test.cc
  PRIVATE agent_parts core_analysis worker_jobs)
