#pragma once

// Gives each card pass, fail or unknown, from its results alone. It has no I/O and no clock.
// docs/reference/verdicts.md describes what it checks.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/analysis/detection/rules.h"
#include "core/model/verdict.h"

namespace benchwatch {

// The benchmark of a result that only says why its device cannot be measured.
inline constexpr std::string_view kProbeBenchmark = "probe";

// In a result's telemetry, how many cards were expected when it was measured.
inline constexpr const char* kExpectedGpus = "expected_gpus";

// What an agent calls each check of a burn-in that it has yet to run.
inline constexpr const char* kBurnInJob = "burn-in";

// The device of a verdict that is about a whole machine.
inline constexpr const char* kWholeMachine = "machine";

// Words of DeviceVerdict::judged_against.
inline constexpr const char* kSiblingsBasis = "siblings";
inline constexpr const char* kPeersBasis = "peers";
inline constexpr const char* kRulesBasis = "rules";

// One verdict for each host in `results`, in the order of their names, with the times of its first
// and last result. The hosts are each other's peers. The number of cards to expect is `gpus`, or
// else that in the results, or else that in `references`.
std::vector<HostVerdict> Qualify(std::span<const Measurement> results, const References& references,
                                 std::optional<int> gpus = {});

// What `rules` say of the series of `results`. `labels` holds those of each host.
std::vector<SeriesRule> RulesFor(std::span<const Measurement> results, const Rules& rules,
                                 const std::map<std::string, TextMap>& labels = {});

// A result for each of `devices` that cannot be measured, so that it is not overlooked.
std::vector<Measurement> UnusableDeviceResults(const std::vector<Device>& devices,
                                               const std::string& host);

// Stands for the results that `job` would have given on `device`.
Measurement UnfinishedResult(const std::string& job, const Device& device, const std::string& host,
                             const std::string& cause);

// Adds to each result what `devices` say of its device, such as the serial number.
void DescribeDevices(std::span<Measurement> results, const std::vector<Device>& devices);

// How many cards there are among `devices`. The partitions of a card count as one.
int CountCards(const std::vector<Device>& devices);

// Keeps `host` from passing, for a cause that is not one card's.
void AddDoubt(HostVerdict& host, const Problem& problem);

}  // namespace benchwatch
