benchwatch_tests(agent_tests
  SOURCES config_test.cc extra_runs_test.cc outbox_test.cc runner_test.cc schedule_test.cc
          worker/devices_test.cc
  PRIVATE agent_parts worker_jobs)
