#pragma once

#include <string>
#include <vector>

#include "core/model/series.h"

namespace benchwatch {

// The words for one benchmark among others.
struct Labels {
  std::string brief;     // Of a long list of params, only the problem's shape and what differs.
  std::string problem;   // What is computed: the benchmark, and for rrperf its problem's params.
  std::string solution;  // How: the other params.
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
