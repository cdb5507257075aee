benchwatch_tests(web_tests
  SOURCES browser_test.cc dashboard_test.cc web_client.cc web_server_test.cc
  PRIVATE core_report daemon_web PkgConfig::httplib OpenSSL::SSL)
add_dependencies(web_tests benchwatch benchwatchd)
