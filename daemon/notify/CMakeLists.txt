benchwatch_library(daemon_notify
  PUBLIC daemon_queries
  PRIVATE core_html daemon_questions absl::strings CURL::libcurl)
# A channel waits for the network, so more optimisation would only slow the build.
target_compile_options(daemon_notify PRIVATE -Og)
