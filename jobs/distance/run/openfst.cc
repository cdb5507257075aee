#include "jobs/distance/run/openfst.h"

#include <fmt/core.h>
#include <fst/shortest-distance.h>

#include <fstream>

#include "core/base/error.h"

namespace benchwatch::jobs::distance {
namespace {

InputError Unreadable(const std::string& path, const std::string& cause) {
  return {path, {cause, "give a binary OpenFst file; fstcompile makes one from text"}};
}

template <typename Arc>
class Machine final : public OpenFstMachine {
 public:
  Machine(const std::string& path, bool is_log) : fst_(fst::Fst<Arc>::Read(path)) {
    if (!fst_) throw Unreadable(path, "OpenFst cannot read it");
    graph_.is_log = is_log;
    graph_.is_double = sizeof(typename Arc::Weight) == sizeof(double);
    graph_.start = fst_->Start();
    if (graph_.start == fst::kNoStateId) return;
    for (fst::StateIterator<fst::Fst<Arc>> state(*fst_); !state.Done(); state.Next()) {
      for (fst::ArcIterator<fst::Fst<Arc>> arc(*fst_, state.Value()); !arc.Done(); arc.Next()) {
        if (!arc.Value().weight.Member())
          throw Unreadable(path,
                           fmt::format("an arc of state {} has no valid weight", state.Value()));
        graph_.other_end.push_back(arc.Value().nextstate);
        graph_.weights.push_back(arc.Value().weight.Value());
      }
      graph_.first_arc.push_back(static_cast<int>(graph_.other_end.size()));
    }
    const auto is_absent = [this](int state) { return state < 0 || state >= graph_.states(); };
    if (is_absent(graph_.start) ||
        std::any_of(graph_.other_end.begin(), graph_.other_end.end(), is_absent)) {
      throw Unreadable(path, "it refers to a state that it does not have");
    }
  }

  [[nodiscard]] const Graph& graph() const override { return graph_; }
  void Solve() override { fst::ShortestDistance(*fst_, &distances_); }
  void SolveExactly() override {
    fst::ShortestDistance(*fst_, &distances_, /*reverse=*/false, /*delta=*/0);
  }

  std::vector<double> TakeDistances() override {
    // OpenFst leaves out unreachable states at the end.
    distances_.resize(graph_.states(), Arc::Weight::Zero());
    std::vector<double> values;
    values.reserve(distances_.size());
    for (const auto& distance : distances_) values.push_back(distance.Value());
    distances_.clear();
    return values;
  }

 private:
  std::unique_ptr<fst::Fst<Arc>> fst_;
  Graph graph_;
  std::vector<typename Arc::Weight> distances_;
};

}  // namespace

std::unique_ptr<OpenFstMachine> OpenFstMachine::Load(const std::string& path) {
  FLAGS_fst_error_fatal = false;
  std::ifstream file(path, std::ios::binary);
  if (!file)
    throw InputError(
        path, {"cannot be read: " + SystemMessage(errno), "name a file that this user may read"});
  fst::FstHeader header;
  if (!header.Read(file, path)) throw Unreadable(path, "it has no OpenFst header");
  // Every state and arc takes some room, so larger counts are damage, and must not be allocated.
  const std::streamoff bytes = file.seekg(0, std::ios::end).tellg();
  if (header.NumStates() > bytes || header.NumArcs() > bytes)
    throw Unreadable(path, "it is cut short, or damaged");

  const std::string& type = header.ArcType();
  if (type == "standard") return std::make_unique<Machine<fst::StdArc>>(path, false);
  if (type == "log") return std::make_unique<Machine<fst::LogArc>>(path, true);
  if (type == "log64") return std::make_unique<Machine<fst::Log64Arc>>(path, true);
  throw InputError(path,
                   {fmt::format("its arc type is {}", type), "use standard, log or log64 arcs"});
}

}  // namespace benchwatch::jobs::distance
