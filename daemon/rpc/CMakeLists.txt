benchwatch_library(daemon_rpc
  PUBLIC daemon_access
  PRIVATE daemon_questions proto_services absl::strings gRPC::grpc++_reflection)
