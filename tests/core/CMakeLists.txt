benchwatch_tests(core_tests
  SOURCES analysis/detector_test.cc analysis/losses_test.cc analysis/replay_test.cc
          analysis/series_watch_test.cc
          base/log_test.cc base/process_test.cc
          base/sqlite_test.cc base/text_test.cc base/unit_spellings_test.cc
          jobspec/job_test.cc launch/launcher_test.cc
          report/terminal_test.cc
  PRIVATE core_analysis core_launch core_report)
