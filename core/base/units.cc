#include "core/base/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/text.h"

namespace benchwatch {
namespace {

struct Scale {
  std::string_view name;
  double factor;
};

// In nanoseconds, so that the ratio of any two is exact where it can be.
constexpr std::array<Scale, 13> kTimes{{{"ps", 1e-3},
                                        {"ns", 1},
                                        {"us", 1e3},
                                        {"\u00b5s", 1e3},
                                        {"\u03bcs", 1e3},
                                        {"usec", 1e3},
                                        {"ms", 1e6},
                                        {"msec", 1e6},
                                        {"s", 1e9},
                                        {"sec", 1e9},
                                        {"seconds", 1e9},
                                        {"min", 6e10},
                                        {"h", 3.6e12}}};

constexpr std::array<Scale, 11> kPrefixes{{{"", 1},
                                           {"k", 1e3},
                                           {"K", 1e3},
                                           {"M", 1e6},
                                           {"G", 1e9},
                                           {"T", 1e12},
                                           {"P", 1e15},
                                           {"Ki", 0x1p10},
                                           {"Mi", 0x1p20},
                                           {"Gi", 0x1p30},
                                           {"Ti", 0x1p40}}};

struct Spelling {
  std::string_view suffix;
  std::string_view dimension;
};
constexpr std::array<Spelling, 9> kPrefixable{{{"B", "B"},
                                               {"bytes", "B"},
                                               {"B/s", "B/s"},
                                               {"FLOP/s", "FLOP/s"},
                                               {"FLOPS", "FLOP/s"},
                                               {"Flops", "FLOP/s"},
                                               {"flops", "FLOP/s"},
                                               {"ops/s", "ops/s"},
                                               {"Hz", "Hz"}}};

// The dimension that `unit` measures, and its size in that dimension's base unit.
Scale Analyse(std::string_view unit) {
  if (const auto* time = std::ranges::find(kTimes, unit, &Scale::name); time != kTimes.end()) {
    return {"s", time->factor};
  }
  for (const auto& [suffix, dimension] : kPrefixable) {
    if (!unit.ends_with(suffix)) continue;
    const auto* prefix =
        std::ranges::find(kPrefixes, unit.substr(0, unit.size() - suffix.size()), &Scale::name);
    if (prefix != kPrefixes.end()) return {dimension, prefix->factor};
  }
  return {unit, 1};
}

constexpr std::string_view kSizeLetters = "KMGT";

}  // namespace

std::optional<std::uint64_t> ParseSize(std::string_view text) {
  text = Trim(text);
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto amount = ParseNumber(text.substr(0, digits));
  const std::string suffix = Lower(Trim(text.substr(digits)));
  if (!amount) return std::nullopt;
  double bytes = *amount;
  if (!suffix.empty() && suffix != "b") {
    const std::size_t power = Lower(kSizeLetters).find(suffix.front());
    if (power == std::string::npos || (suffix.size() > 1 && suffix.substr(1) != "ib")) {
      return std::nullopt;
    }
    bytes = std::ldexp(bytes, 10 * static_cast<int>(power + 1));
  }
  if (bytes != std::floor(bytes) || bytes > 0x1p53) return std::nullopt;
  return static_cast<std::uint64_t>(bytes);
}

std::string FormatSize(std::uint64_t bytes) {
  std::size_t power = 0;
  for (; bytes != 0 && bytes % 1024 == 0 && power < kSizeLetters.size(); ++power) bytes /= 1024;
  return fmt::format("{}{}", bytes, power == 0 ? "" : kSizeLetters.substr(power - 1, 1));
}

std::optional<double> ConversionFactor(std::string_view from, std::string_view to) {
  const Scale source = Analyse(from);
  const Scale target = Analyse(to);
  if (source.name != target.name) return std::nullopt;
  return source.factor / target.factor;
}

bool IsTimeUnit(std::string_view unit) { return Analyse(unit).name == "s"; }

bool IsRateUnit(std::string_view unit) {
  const std::string dimension = Lower(Analyse(unit).name);
  return dimension.ends_with("/s") || dimension.ends_with("/sec") || dimension.ends_with("flops") ||
         dimension.ends_with("bps") || dimension == "hz" || dimension == "fps";
}

std::string FormatValue(double value) {
  const double size = std::abs(value);
  if (size == 0) return "0";
  if (!(size >= 1e-4 && size < 1e12)) return fmt::format("{:.4g}", value);
  const int decimals = std::max(0, 3 - static_cast<int>(std::floor(std::log10(size))));
  return fmt::format("{:.{}f}", value, decimals);
}

std::string FormatQuantity(double value, std::string_view unit) {
  return unit.empty() ? FormatValue(value) : fmt::format("{} {}", FormatValue(value), unit);
}

std::string FormatPercent(double percent) {
  const double size = std::abs(percent);
  const int decimals = size < 0.995 ? 2 : (size < 9.95 ? 1 : 0);
  return fmt::format("{:.{}f}%", size, decimals);
}

}  // namespace benchwatch
