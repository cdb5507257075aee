#include "core/analysis/distributions.h"

#include <boost/math/distributions/students_t.hpp>

namespace benchwatch {
namespace {

namespace policies = boost::math::policies;

// Boost would otherwise work in long double, at several times the cost.
using Student =
    boost::math::students_t_distribution<double, policies::policy<policies::promote_double<false>>>;

}  // namespace

double StudentTail(double t, double freedom) { return cdf(complement(Student(freedom), t)); }

double StudentThreshold(double tail, double freedom) {
  return quantile(complement(Student(freedom), tail));
}

}  // namespace benchwatch
