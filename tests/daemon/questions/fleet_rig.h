#pragma once

#include <fmt/core.h>

#include "tests/daemon/rig.h"

namespace benchwatch::daemon {

// Adds to a rig hosts with one card each, whose results a test chooses.
template <typename Rig>
class WithFleet : public Rig {
 protected:
  WithFleet() {
    this->settings_.confirm = false;
    this->settings_.silent_after = 10'000h;
    Configure();
  }

  void Configure() {
    this->processor_->SetSettings(this->settings_);
    this->queries_->SetSettings(this->settings_);
  }

  static std::string HostOf(int number) { return fmt::format("n{}", number); }
  static std::string GpuOf(int number) {
    return fmt::format("GPU-{:08x}-0000-0000-0000-000000000000", number);
  }

  void Enrol(int number, const std::string& model, const TextMap& labels) {
    this->RecordHeartbeat(HostOf(number), {.time = this->clock_.Now(),
                                           .devices = {{.id = GpuOf(number),
                                                        .backend = "cuda",
                                                        .model = model,
                                                        .serial = fmt::format("SN{}", number)}},
                                           .labels = labels});
  }

  // A run of the host's card at the clock's time.
  Measurement RunOf(int number, double level, const std::string& model = "NVIDIA H100") {
    Measurement run = RunAt(0, level * (1 + 0.0002 * (round_ % 3)));
    run.id = std::to_string(round_);
    run.time = this->clock_.Now();
    run.key.host = HostOf(number);
    run.key.device = GpuOf(number);
    run.environment = {{"gpu", model}, {"driver", "550.90"}};
    return run;
  }

  // Takes the runs that `make` gives, once an hour.
  void Rounds(int count, const std::function<std::vector<Measurement>()>& make) {
    for (int i = 0; i < count; ++i, ++round_) {
      this->clock_.Advance(1h);
      ASSERT_THAT(this->Take(make()).refusals, IsEmpty());
    }
  }

  // Host number i + 1 runs at levels[i].
  void Rounds(int count, const std::vector<double>& levels) {
    Rounds(count, [&] {
      std::vector<Measurement> runs;
      runs.reserve(levels.size());
      for (const double level : levels)
        runs.push_back(RunOf(static_cast<int>(runs.size()) + 1, level));
      return runs;
    });
  }

  int round_ = 0;
};

}  // namespace benchwatch::daemon
