benchwatch_library(client_admin
  SOURCES backup.cc commands.cc doctor.cc health.cc hold.cc invite.cc local_agent.cc notify.cc
          pause.cc token.cc
  PUBLIC client_common
  PRIVATE core_launch core_report)
