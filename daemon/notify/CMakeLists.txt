benchwatch_library(daemon_notify
  PUBLIC daemon_watch
  PRIVATE core_html absl::strings CURL::libcurl)
