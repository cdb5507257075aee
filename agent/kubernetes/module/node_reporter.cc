#include "agent/kubernetes/module/node_reporter.h"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "agent/kubernetes/module/api_client.h"
#include "agent/kubernetes/module/node_condition.h"
#include "agent/kubernetes/module/node_labels.h"
#include "agent/kubernetes/module/tainter.h"
#include "core/base/backoff.h"

namespace benchwatch::agent::kubernetes {
namespace {

using namespace std::chrono_literals;

constexpr Duration kApiTimeout = 15s;
// A call that fails at the stop leaves an all-clear standing. A pod has 30 s to stop by default.
constexpr Duration kApiTimeoutAtStop = 5s;
constexpr Duration kFirstApiRetry = 500ms;
constexpr int kMostAttemptsAtStop = 3;
// Beyond this, the oldest Event that could not be created is dropped.
constexpr std::size_t kMostWaitingEvents = 16;

class ApiNodeReporter final : public NodeReporter {
 public:
  explicit ApiNodeReporter(const KubernetesModule::Setup& setup)
      : setup_(setup),
        api_(setup_.settings, kApiTimeout, stop_.get_token()),
        saved_labels_(LoadLabels(setup_.labels_file)) {
    view_.labels = ChooseLabels(saved_labels_, setup_.settings.labels).labels;
    thread_ = std::thread(&ApiNodeReporter::Run, this);
  }
  ApiNodeReporter(const ApiNodeReporter&) = delete;
  ApiNodeReporter& operator=(const ApiNodeReporter&) = delete;
  ~ApiNodeReporter() override {
    stop_.request_stop();
    thread_.join();
  }

  // A lost link waits for the next interval, or each restart of the daemon would make the whole
  // fleet write to the API server twice.
  void SetVerdict(const NodeState& verdict) override {
    const auto is_current = [](const NodeState& state) {
      return state.has_verdict && state.link_problem.empty();
    };
    const std::lock_guard lock(mutex_);
    if (verdict.problems != verdict_.problems || (is_current(verdict) && !is_current(verdict_))) {
      has_news_ = true;
      news_.notify_one();
    }
    verdict_ = verdict;
  }

  [[nodiscard]] View view() const override {
    const std::lock_guard lock(mutex_);
    return view_;
  }

 private:
  void Run() {
    const Duration interval = setup_.settings.interval;
    int failures = 0;
    while (!stop_.stop_requested()) {
      failures = Update() ? 0 : failures + 1;
      // The random part of a backoff also spreads the fleet's requests over the interval.
      const Duration wait = failures == 0 ? Backoff(1, interval, interval)
                                          : Backoff(failures, kFirstApiRetry, interval);
      std::unique_lock lock(mutex_);
      news_.wait_for(lock, stop_.get_token(), wait, [this] { return has_news_; });
    }
    ReportStop();
  }

  NodeState TakeVerdict() {
    const std::lock_guard lock(mutex_);
    has_news_ = false;
    return verdict_;
  }

  // Returns whether every step has worked. One that fails does not keep the others from running.
  bool Update() {
    const NodeState verdict = TakeVerdict();
    problems_.clear();
    has_failed_ = false;
    Json node;
    Attempt("read the Node", [&] { node = api_.GetNode(); });
    if (!has_failed_) {
      Attempt("keep the Node's labels", [&] { TakeLabels(node); });
      Attempt("set the Node's condition", [&] { UpdateCondition(api_, node, verdict); });
      Attempt("change the Node's taint",
              [&] { Queue(tainter_.Update(node, verdict, stop_.get_token())); });
      Attempt("create an Event", [&] { SendEvents(api_); });
    }
    if (!tainter_.problem().empty()) problems_.push_back(tainter_.problem());
    if (!stop_.stop_requested()) PublishProblems();
    return !has_failed_;
  }

  void Attempt(const char* what, const std::function<void()>& step) {
    try {
      step();
    } catch (const ApiConflict&) {
      has_failed_ = true;  // Somebody else has written first, so the Node must be read again.
    } catch (const std::exception& error) {
      has_failed_ = true;
      problems_.push_back(fmt::format("cannot {}: {}", what, OneLine(error)));
    }
  }

  void TakeLabels(const Json& node) {
    const ChosenLabels chosen =
        ChooseLabels(node["metadata"]["labels"].AsTextMap(), setup_.settings.labels);
    if (!chosen.problem.empty()) problems_.push_back(chosen.problem);
    {
      const std::lock_guard lock(mutex_);
      view_.labels = chosen.labels;
      view_.has_asked = true;
    }
    if (chosen.labels == saved_labels_) return;
    SaveLabels(setup_.labels_file, chosen.labels);
    saved_labels_ = chosen.labels;
  }

  void UpdateCondition(ApiClient& api, Json& node, const NodeState& verdict) {
    const Condition before = ReadCondition(node);
    const Condition after = ConditionFor(verdict, before);
    const std::optional<Json> patch = ConditionPatch(node, after, setup_.clock.Now());
    if (!patch) return;
    node = api.PatchNodeStatus(*patch);
    Queue(EventForChange(before, after));
  }

  void Queue(const std::optional<NodeEvent>& event) {
    if (!event) return;
    setup_.log.Info(fmt::format("Node {}: {}", setup_.settings.node, event->message));
    if (events_.size() == kMostWaitingEvents) events_.pop_front();
    events_.push_back(EventObject(setup_.settings.node, *event, setup_.clock.Now()));
  }

  void SendEvents(ApiClient& api) {
    while (!events_.empty()) {
      try {
        api.CreateEvent(events_.front());
      } catch (const ApiConflict&) {
        events_.pop_front();  // An earlier attempt has worked, and only its answer was lost.
        continue;
      }
      events_.pop_front();
    }
  }

  // Each problem is logged once, and not at every attempt.
  void PublishProblems() {
    const std::vector<std::string> earlier = view().problems;
    for (const std::string& problem : problems_) {
      if (std::ranges::count(earlier, problem) == 0) setup_.log.Warn(problem);
    }
    const std::lock_guard lock(mutex_);
    view_.has_asked = true;
    view_.problems = problems_;
  }

  // The taint stays, since the fault does.
  void ReportStop() {
    NodeState verdict = TakeVerdict();
    verdict.link_problem = kAgentStopped;
    problems_.clear();
    for (int attempt = 0; attempt < kMostAttemptsAtStop && problems_.empty(); ++attempt) {
      has_failed_ = false;
      Attempt("tell the Node that the agent stops", [&] {
        ApiClient api(setup_.settings, kApiTimeoutAtStop, {});
        Json node = api.GetNode();
        UpdateCondition(api, node, verdict);
        SendEvents(api);
      });
      if (!has_failed_) return;
    }
    for (const std::string& problem : problems_) setup_.log.Warn(problem);
  }

  const KubernetesModule::Setup setup_;
  std::stop_source stop_;

  // Only the reporter's thread uses these.
  ApiClient api_;
  Tainter tainter_{api_, setup_.settings};
  TextMap saved_labels_;
  std::deque<Json> events_;
  std::vector<std::string> problems_;
  bool has_failed_ = false;

  mutable std::mutex mutex_;
  std::condition_variable_any news_;
  bool has_news_ = false;
  NodeState verdict_;
  View view_;

  std::thread thread_;
};

}  // namespace

std::unique_ptr<NodeReporter> StartNodeReporter(const KubernetesModule::Setup& setup) {
  return std::make_unique<ApiNodeReporter>(setup);
}

}  // namespace benchwatch::agent::kubernetes
