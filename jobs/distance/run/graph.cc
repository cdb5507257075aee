#include "jobs/distance/run/graph.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <limits>
#include <numeric>

namespace benchwatch::jobs::distance {

Graph ByTarget(const Graph& graph) {
  Graph by_target = graph;
  std::ranges::fill(by_target.first_arc, 0);
  for (const int target : graph.other_end) ++by_target.first_arc[target + 1];
  std::partial_sum(by_target.first_arc.begin(), by_target.first_arc.end(),
                   by_target.first_arc.begin());
  std::vector<int> next = by_target.first_arc;
  for (int state = 0; state < graph.states(); ++state) {
    for (int arc = graph.first_arc[state]; arc < graph.first_arc[state + 1]; ++arc) {
      const int slot = next[graph.other_end[arc]]++;
      by_target.other_end[slot] = state;
      by_target.weights[slot] = graph.weights[arc];
    }
  }
  return by_target;
}

std::optional<Levels> FindLevels(const Graph& graph) {
  std::vector<int> waiting_for(graph.states());
  for (const int target : graph.other_end) ++waiting_for[target];
  Levels levels;
  std::vector<int>& order = levels.order;
  for (int state = 0; state < graph.states(); ++state) {
    if (waiting_for[state] == 0) order.push_back(state);
  }
  for (int done = 0; done < std::ssize(order);) {
    levels.first.push_back(static_cast<int>(order.size()));
    for (; done < levels.first.back(); ++done) {
      for (int arc = graph.first_arc[order[done]]; arc < graph.first_arc[order[done] + 1]; ++arc) {
        if (--waiting_for[graph.other_end[arc]] == 0) order.push_back(graph.other_end[arc]);
      }
    }
  }
  return std::ssize(order) == graph.states() ? std::optional(levels) : std::nullopt;
}

bool HasNegativeCycle(const Graph& graph) {
  if (std::ranges::none_of(graph.weights, [](double weight) { return weight < 0; })) return false;
  // Without a negative cycle, no shortest path has as many arcs as there are states.
  std::vector<double> distances(graph.states(), std::numeric_limits<double>::infinity());
  std::vector<int> path_arcs(graph.states());
  std::vector<char> queued(graph.states());
  distances[graph.start] = 0;
  for (std::deque<int> queue{graph.start}; !queue.empty(); queue.pop_front()) {
    const int state = queue.front();
    queued[state] = 0;
    for (int arc = graph.first_arc[state]; arc < graph.first_arc[state + 1]; ++arc) {
      const int target = graph.other_end[arc];
      if (distances[state] + graph.weights[arc] >= distances[target]) continue;
      distances[target] = distances[state] + graph.weights[arc];
      path_arcs[target] = path_arcs[state] + 1;
      if (path_arcs[target] >= graph.states()) return true;
      if (queued[target] == 0) queue.push_back(target);
      queued[target] = 1;
    }
  }
  return false;
}

Worklist::Worklist(const Graph& graph)
    : start_(graph.start),
      first_arc_(graph.first_arc),
      ring_(std::bit_ceil(graph.first_arc.size())),
      queued_(graph.states()) {
  arcs_.reserve(graph.weights.size());
  for (std::size_t arc = 0; arc < graph.weights.size(); ++arc) {
    arcs_.push_back({graph.other_end[arc], static_cast<float>(graph.weights[arc])});
  }
}

void Worklist::Solve(float* distances) {
  // Plain pointers: a write through a char could otherwise be to any of the vectors themselves.
  const Arc* const arcs = arcs_.data();
  const int* const first_arc = first_arc_.data();
  int* const ring = ring_.data();
  char* const queued = queued_.data();
  const std::size_t mask = ring_.size() - 1;

  std::fill_n(distances, queued_.size(), std::numeric_limits<float>::infinity());
  distances[start_] = 0;
  ring[0] = start_;
  for (std::size_t head = 0, tail = 1; head != tail; ++head) {
    const int state = ring[head & mask];
    queued[state] = 0;
    const float here = distances[state];
    for (const Arc *arc = arcs + first_arc[state], *end = arcs + first_arc[state + 1]; arc != end;
         ++arc) {
      const float through = here + arc->weight;
      if (through >= distances[arc->target]) continue;
      distances[arc->target] = through;
      ring[tail & mask] = arc->target;
      tail += 1 - queued[arc->target];
      queued[arc->target] = 1;
    }
  }
}

}  // namespace benchwatch::jobs::distance
