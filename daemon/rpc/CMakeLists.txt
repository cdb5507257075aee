benchwatch_library(daemon_rpc
  PUBLIC daemon_access
  PRIVATE proto_services gRPC::grpc++_reflection)
