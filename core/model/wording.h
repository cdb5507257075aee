#pragma once

// The words for model values that every rendering shares. They hold users' text as it is; whoever
// shows them escapes them for the medium.

#include <string>

#include "core/model/host.h"
#include "core/model/incident.h"
#include "core/model/series.h"

namespace benchwatch {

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

// "rig-07 GPU-5c1f02aa: gemm bf16 8192 is 4.6% slower"
std::string Title(const Incident& incident);

// A line for each of the first few findings, and a count of the rest.
std::vector<std::string> EvidenceLines(const Incident& incident);

// The whole of a notice in plain text: a headline, then any evidence.
std::vector<std::string> NoticeLines(const Notice& notice);

}  // namespace benchwatch
