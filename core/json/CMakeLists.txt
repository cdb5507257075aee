benchwatch_library(core_json
  PUBLIC core_model
  PRIVATE nlohmann_json::nlohmann_json)
