# The files here are linked into the agent. They load module/ only if the config has [kubernetes].
benchwatch_library(agent_kubernetes
  PUBLIC agent_sharing core_os
  PRIVATE ${CMAKE_DL_LIBS})

add_subdirectory(module)
