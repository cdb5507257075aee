benchwatch_library(core_formats
  SOURCES content_id.cc json.cc measurement_json.cc result_file.cc stored_json.cc view_json.cc
          worker_messages.cc
  PUBLIC core_jobspec
  PRIVATE nlohmann_json::nlohmann_json OpenSSL::Crypto)
