#pragma once

namespace benchwatch {

// The probability that Student's t with `freedom` degrees of freedom exceeds `t`, which may be
// infinite.
double StudentTail(double t, double freedom);

// The value that Student's t exceeds with probability `tail`.
double StudentThreshold(double tail, double freedom);

}  // namespace benchwatch
