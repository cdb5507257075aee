#pragma once

// The statistics of a bisection. Commits are only ever compared through runs that were made one
// after the other, so that a machine whose speed drifts affects all of them alike. A cost is a
// run's median, negated if higher is better.

#include <optional>
#include <vector>

namespace benchwatch {

// Pairs of runs of an older and a newer commit.
class PairedRuns {
 public:
  void Add(double older_cost, double newer_cost);

  [[nodiscard]] int size() const { return static_cast<int>(older_.size()); }

  // The remaining calls need at least two pairs.

  [[nodiscard]] double OlderCost() const;
  // By how much the newer commit costs more. The highest and the lowest fifth of the differences
  // are left out, so that a few disturbed runs do not count.
  [[nodiscard]] double Step() const;
  // One-sided, by Yuen's trimmed t-test.
  [[nodiscard]] double PValueOfStepOver(double least) const;
  [[nodiscard]] double PValueOfStepUnder(double most) const;
  // The step that is ruled out with 99% confidence.
  [[nodiscard]] double UpperLimit() const;
  // The standard deviation of one run, with outliers pulled in.
  [[nodiscard]] double Noise() const;

 private:
  struct Estimate {
    double step;
    double error;
    double freedom;
  };

  [[nodiscard]] Estimate TrimmedMean() const;

  std::vector<double> older_;
  std::vector<double> differences_;
};

// Decides whether a commit is more like a good one or a bad one, from rounds in which all three
// run. It is Wald's sequential test, with the weight of each round capped.
class SideTest {
 public:
  // `step` and `noise` are those of the whole range.
  SideTest(double step, double noise);

  void Add(double good_cost, double cost, double bad_cost);

  // Nothing while more rounds are needed. A commit that lies half-way goes to the nearer side in
  // the end.
  [[nodiscard]] std::optional<bool> IsBad(int caution) const;

 private:
  double step_;
  double needed_score_;
  double score_ = 0;
  int rounds_ = 0;
};

}  // namespace benchwatch
