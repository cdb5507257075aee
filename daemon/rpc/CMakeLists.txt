benchwatch_library(daemon_rpc
  SOURCES access_service.cc agent_service.cc guard.cc monitor_service.cc server.cc
  PUBLIC daemon_access
  PRIVATE proto gRPC::grpc++_reflection)
