benchwatch_library(agent_sharing
  SOURCES processes.cc sharing.cc slurm.cc windows.cc
  PUBLIC core_model)
