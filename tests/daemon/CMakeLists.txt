benchwatch_tests(daemon_tests
  SOURCES access/throttle_test.cc config_test.cc notify/backoff_test.cc notify/courier_test.cc
          notify/real_servers_test.cc store/checkpoint_test.cc store/damage_test.cc
          store/durability_test.cc store/store_test.cc watch/any_order_test.cc watch/arrival_test.cc
          watch/bounds_test.cc watch/confirmation_test.cc watch/decisions_test.cc
          watch/fleet_test.cc watch/host_watch_test.cc watch/ingest_test.cc watch/story_test.cc
          watch/trigger_test.cc
  PRIVATE agent_parts daemon_config daemon_overview)
