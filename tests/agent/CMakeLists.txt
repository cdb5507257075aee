benchwatch_tests(agent_tests
  PRIVATE agent_parts core_analysis kubernetes_parts)
