#pragma once

// What a unit measures, in any of the ways that benchmark tools spell it.

#include <string>
#include <string_view>

namespace benchwatch {

enum class UnitKind {
  kTime,  // Also a time for each piece of work, such as "ns/op".
  kRate,  // An amount per time, such as "ops/ms" or "IOPS".
  kOther,
};

struct UnitMeaning {
  std::string dimension;  // Two units convert to each other if this is the same.
  double factor = 1;      // The size of the unit, relative to others of its dimension.
  UnitKind kind = UnitKind::kOther;
};

// A unit that is not understood is a dimension of its own.
UnitMeaning MeaningOfUnit(std::string_view unit);

// Whether `unit` is a rate that the first release did not recognise. That release stored a series
// in such a unit with lower as better, unless its first run gave a direction.
bool WasRateMisreadByFirstRelease(std::string_view unit);

}  // namespace benchwatch
