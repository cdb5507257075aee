benchwatch_library(daemon_notify
  SOURCES courier.cc http.cc log_notifier.cc notifier_kinds.cc webhook_notifier.cc
  PUBLIC daemon_store
  PRIVATE core_formats CURL::libcurl)
