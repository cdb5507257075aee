benchwatch_library(agent_sharing
  SOURCES foreign_processes.cc processes.cc sharing.cc slurm.cc windows.cc
  PUBLIC core_model)
