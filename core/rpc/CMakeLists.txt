benchwatch_library(core_rpc
  PUBLIC core_convert core_tls
  PRIVATE proto_services)
