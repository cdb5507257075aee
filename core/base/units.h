#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace benchwatch {

// Reads bytes, with an optional K, M, G or T in powers of 1024 ("64M", "1.5G", "64 MiB"). Returns
// nothing for "64MB", which could mean either power, or for a fraction of a byte.
std::optional<std::uint64_t> ParseSize(std::string_view text);

// The shortest exact spelling that ParseSize accepts.
std::string FormatSize(std::uint64_t bytes);

// What a value in `from` must be multiplied by to be in `to`. Nothing if the two measure different
// things. A unit that we do not know converts only to itself.
std::optional<double> ConversionFactor(std::string_view from, std::string_view to);

bool IsTimeUnit(std::string_view unit);

// Whether `unit` is an amount per time, such as "GB/s", "TFLOPS" or "Hz".
bool IsRateUnit(std::string_view unit);

// Four significant digits or more, without an exponent at everyday sizes: "55.41", "1391".
std::string FormatValue(double value);

// FormatValue and, if there is one, the unit.
std::string FormatQuantity(double value, std::string_view unit);

// Leaves out the sign, and gives larger values fewer decimals: "0.12%", "4.6%", "49%".
std::string FormatPercent(double percent);

}  // namespace benchwatch
