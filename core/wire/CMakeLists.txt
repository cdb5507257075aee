benchwatch_library(core_wire
  SOURCES address.cc agent_link.cc channel.cc convert.cc daemon_client.cc
  PUBLIC core_model
  PRIVATE proto)
