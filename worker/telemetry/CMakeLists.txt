benchwatch_library(worker_telemetry
  PUBLIC worker_devices)
