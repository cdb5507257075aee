benchwatch_library(daemon_notify
  SOURCES alertmanager_notifier.cc channel_backoff.cc chat_message.cc chat_notifiers.cc config.cc
          courier.cc email_notifier.cc log_notifier.cc mail_message.cc notifier_kinds.cc
          transport.cc webhook_notifier.cc
  PUBLIC daemon_watch
  PRIVATE core_html CURL::libcurl)
