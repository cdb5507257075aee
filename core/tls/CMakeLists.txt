benchwatch_library(core_tls
  PUBLIC core_os
  PRIVATE OpenSSL::SSL)
