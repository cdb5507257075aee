benchwatch_tests(failover_tests
  PRIVATE core_rpc PkgConfig::httplib)
target_sources(failover_tests PRIVATE ../daemon/web/web_client.cc)
add_dependencies(failover_tests programs)
