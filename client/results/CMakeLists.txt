benchwatch_library(client_results
  SOURCES commands.cc export.cc submit.cc
  PUBLIC client_common)
