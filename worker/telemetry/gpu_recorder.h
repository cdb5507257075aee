#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/model/node.h"
#include "worker/telemetry/sensors.h"

namespace benchwatch::worker {

// What is recorded with a result about the GPUs that a user's program could see.
struct GpuRecord {
  TextMap environment;
  NumberMap telemetry;
};

// Reads the sensors of several GPUs again and again while a user's program runs, and sums them up
// under the names that a result of one GPU has. docs/reference/jobs.md gives the rules. For one
// thread at a time.
class GpuRecorder {
 public:
  struct Sources {
    std::function<GpuUse(const Device&)> use;
    std::function<std::unique_ptr<Sensors>(const Device&)> sensors = OpenSensors;
  };

  GpuRecorder(const std::vector<Device>& gpus, Sources sources);

  // Reads every GPU once.
  void Sample();

  // Sums up the samples so far: of the GPU `device` if that is one of ours, and otherwise of all.
  [[nodiscard]] GpuRecord RecordFor(const std::string& device) const;

 private:
  // How busy a GPU was when a sample was taken. A held one has a process or utilisation, but not
  // both.
  enum class Load { kIdle, kHeld, kWorking };

  struct Card {
    Device gpu;
    std::unique_ptr<Sensors> sensors;
    TextMap environment;
    Load load = Load::kIdle;                              // The highest so far.
    std::map<std::string, std::vector<double>> readings;  // Those taken under that load.
    NumberMap counts;                                     // Of errors, as last read.
  };

  static NumberMap TelemetryOf(const Card& card);
  static NumberMap TelemetryOf(const std::vector<const Card*>& cards);
  static TextMap EnvironmentOf(const std::vector<const Card*>& cards);

  Sources sources_;
  std::vector<Card> cards_;
};

}  // namespace benchwatch::worker
