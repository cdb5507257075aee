#include "core/base/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/base/unit_spellings.h"

namespace benchwatch {
namespace {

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
  if (from == to) return 1;
  const UnitMeaning source = MeaningOfUnit(from);
  const UnitMeaning target = MeaningOfUnit(to);
  if (source.dimension != target.dimension) return std::nullopt;
  return source.factor / target.factor;
}

bool IsTimeUnit(std::string_view unit) { return MeaningOfUnit(unit).kind == UnitKind::kTime; }

bool IsRateUnit(std::string_view unit) { return MeaningOfUnit(unit).kind == UnitKind::kRate; }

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
