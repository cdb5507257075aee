benchwatch_library(worker_telemetry
  SOURCES gpu_recorder.cc gpu_use.cc nvml.cc rocm_smi.cc sensors.cc
  PUBLIC worker_devices)
