#pragma once

#include <optional>
#include <vector>

namespace benchwatch::jobs::distance {

// The arcs of a machine, grouped by the state at one end. Labels and final weights play no part in
// distances.
struct Graph {
  bool is_log = false;
  bool is_double = false;
  int start = 0;
  std::vector<int> first_arc{0};  // Those of state q run from first_arc[q] up to first_arc[q + 1].
  std::vector<int> other_end;
  std::vector<double> weights;

  [[nodiscard]] int states() const { return static_cast<int>(first_arc.size()) - 1; }
};

// The functions below take a graph whose arcs are grouped by source.

// The same arcs, grouped by target.
Graph ByTarget(const Graph& graph);

// The states in levels, each with arcs only from earlier ones.
struct Levels {
  std::vector<int> first{0};
  std::vector<int> order;
};
// Nothing if the graph has a cycle.
std::optional<Levels> FindLevels(const Graph& graph);

// Whether a cycle of negative weight can be reached from the start.
bool HasNegativeCycle(const Graph& graph);

// Tropical distances, by relaxing the arcs of each state whose distance has fallen, in turn.
class Worklist {
 public:
  // The graph must have no negative cycle.
  explicit Worklist(const Graph& graph);

  void Solve(float* distances);

 private:
  struct Arc {
    int target;
    float weight;
  };

  int start_;
  std::vector<int> first_arc_;
  std::vector<Arc> arcs_;
  std::vector<int> ring_;
  std::vector<char> queued_;
};

}  // namespace benchwatch::jobs::distance
