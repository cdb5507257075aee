benchwatch_tests(daemon_tests
  SOURCES config_test.cc notify/courier_test.cc store/store_test.cc watch/ingest_test.cc
  PRIVATE daemon_config)
