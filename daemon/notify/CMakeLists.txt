benchwatch_library(daemon_notify
  PUBLIC daemon_queries
  PRIVATE core_html daemon_questions absl::strings CURL::libcurl)
