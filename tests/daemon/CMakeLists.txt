benchwatch_tests(daemon_tests
  PRIVATE agent_parts core_report daemon_service OpenSSL::SSL PkgConfig::httplib)
add_dependencies(daemon_tests instant_worker programs)
