benchwatch_library(core_wire
  SOURCES access_client.cc address.cc agent_link.cc certificates.cc channel.cc convert_access.cc
          convert_agent.cc convert_incident.cc convert_measurement.cc convert_views.cc daemon_client.cc
          packing.cc
  PUBLIC core_model
  PRIVATE proto OpenSSL::SSL)
