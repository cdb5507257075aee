#pragma once

// The names of series, devices and runs that every output shares. Users' text in them is not
// escaped.

#include <array>
#include <string>

#include "core/model/series.h"

namespace benchwatch {

// The params that say at a glance what a matrix product is.
inline constexpr std::array<const char*, 12> kShapeParams{
    "M", "N", "K", "m", "n", "k", "type_A", "a_type", "trans_A", "trans_B", "transa", "transb"};

// What a series measures: "transfer host-to-device 64M", "sort n=1000 (memory)".
std::string Label(const SeriesKey& key);

// Shortens GPUs' unique ids to their first characters. Any other name is unchanged.
std::string ShortDevice(const std::string& device);

// "H200" for "NVIDIA H200".
std::string ShortModel(std::string model);

// "rig-07 GPU-5c1f02aa". Empty if the series names neither.
std::string DescribeLocation(const SeriesKey& key);

// What people call a run: its label, or else the start of its id.
std::string ShortName(const std::string& label, const std::string& id);

}  // namespace benchwatch
