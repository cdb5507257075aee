benchwatch_library(worker_telemetry
  SOURCES nvml.cc rocm_smi.cc sensors.cc
  PUBLIC worker_devices)
