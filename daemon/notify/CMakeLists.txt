benchwatch_library(daemon_notify
  PUBLIC daemon_queries
  PRIVATE core_html absl::strings CURL::libcurl)
