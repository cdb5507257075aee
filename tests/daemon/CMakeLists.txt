benchwatch_tests(daemon_tests
  PRIVATE agent_parts core_report daemon_service OpenSSL::SSL PkgConfig::httplib)
add_dependencies(daemon_tests instant_worker programs)

# The same tests again on PostgreSQL, in a few parts that each start one server.
set(parts 4)
foreach(part RANGE 1 ${parts})
  set(name "TheDaemonsTestsOnPostgres.Part${part}")
  math(EXPR index "${part} - 1")
  add_test(NAME ${name} COMMAND daemon_tests --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES COST 100 SKIP_REGULAR_EXPRESSION "there is no PostgreSQL server to test on"
    ENVIRONMENT "BENCHWATCH_TEST_STORE=postgres;GTEST_TOTAL_SHARDS=${parts};GTEST_SHARD_INDEX=${index}")
endforeach()
