#pragma once

#include <string>
#include <vector>

#include "core/model/series.h"

namespace benchwatch {

// The labels that tell one benchmark from the others in a report.
struct Labels {
  std::string brief;     // Keeps only the shape and what differs of a long list of params.
  std::string problem;   // What is computed: the benchmark, and for rrperf its problem's params.
  std::string solution;  // How it is computed: the other params.
  std::string brief_problem;
  bool shortened = false;
};

std::vector<Labels> LabelAll(const std::vector<SeriesKey>& keys);

// "a, b, c and 4 more": a list that is short enough for a sentence.
std::string FirstFew(std::vector<std::string> names);

// The position of the first of `priorities` whose words all fit `key`, or else their count. A word
// with "=" must be a param and its value; any other may be part of the benchmark or of a value.
std::size_t PriorityOf(const SeriesKey& key, const std::vector<std::string>& priorities);

}  // namespace benchwatch
