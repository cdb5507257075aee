#pragma once

// The words for model values that every rendering shares. They hold users' text as it is; whoever
// shows them escapes them for the medium.

#include <array>
#include <string>

#include "core/model/change.h"
#include "core/model/host.h"
#include "core/model/series.h"

namespace benchwatch {

// The params that say at a glance what a matrix product is.
inline constexpr std::array<const char*, 12> kShapeParams{
    "M", "N", "K", "m", "n", "k", "type_A", "a_type", "trans_A", "trans_B", "transa", "transb"};

// What a series measures: "transfer host-to-device 64M", "sort n=1000 (memory)".
std::string Label(const SeriesKey& key);

// GPUs' unique ids cut to what tells cards apart; any other name as it is.
std::string ShortDevice(const std::string& device);

// "cpu: AMD EPYC", "GPU-5c1f02aa: NVIDIA H200, 140 GiB".
std::string DescribeDevice(const Device& device);

// "rig-07 GPU-5c1f02aa". Empty if the series names neither.
std::string Whereabouts(const SeriesKey& key);

// "4.6% slower", "12% better".
std::string DescribeShift(const Series& series, double before, double after);

// "1391 -> 1455 us: +4.6%, 95% interval +4.4% to +4.8%, nominal p = 2e-30"
std::string DescribeChange(const Series& series, const Shift& shift);

// What people call a run: its label, or else the start of its id.
std::string ShortName(const std::string& label, const std::string& id);

// What is amiss with an agent itself, each with its remedy.
std::vector<std::string> WarningsAbout(const Host& host);

}  // namespace benchwatch
