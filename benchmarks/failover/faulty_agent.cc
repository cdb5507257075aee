#include "benchmarks/failover/faulty_agent.h"

#include <fmt/core.h>

#include <utility>

#include "core/base/backoff.h"
#include "core/base/clock.h"
#include "core/base/random.h"

namespace benchwatch {
namespace {

using namespace std::chrono_literals;

constexpr int kSteadySeries = 15;
// The series of a fault has this many runs, of which the last few are bad.
constexpr int kRunsOfFault = 45;
constexpr int kGoodRuns = 30;

Measurement RunOf(const std::string& host, const std::string& benchmark, double micros) {
  Measurement run{.id = RandomId(),
                  .key = SeriesKey{.benchmark = benchmark, .host = host, .device = "cpu"},
                  .unit = "us",
                  .time = SystemClock().Now()};
  run.samples.resize(10);
  for (double& sample : run.samples) sample = micros + RandomFraction() / 10;
  return run;
}

}  // namespace

FaultyAgent::FaultyAgent(std::string host, Address daemons, Duration batch_period)
    : host_(std::move(host)),
      daemons_(std::move(daemons)),
      batch_period_(batch_period),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

FaultyAgent::Resumption FaultyAgent::resumption() const {
  const std::lock_guard lock(mutex_);
  return resumption_;
}

void FaultyAgent::Finish() {
  finishing_ = true;
  thread_.join();
}

void FaultyAgent::Run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    try {
      return SendUntilFinished(FindLeader(daemons_, 1min, stop), stop);
    } catch (const Error&) {
      SleepFor(Backoff(++failures_, kFirstReconnect, 5s), stop);
    }
  }
}

void FaultyAgent::SendUntilFinished(const DaemonChannel& daemon, const std::stop_token& stop) {
  AgentLink link(daemon, {host_, "simulated"}, [this] {
    const std::lock_guard lock(mutex_);
    has_event_ = true;
    event_.notify_one();
  });
  link.Flush(stop);
  link.SendHeartbeat({.time = SystemClock().Now()});
  for (bool is_first = true; !finishing_ || !batch_.empty() || batches_ % kRunsOfFault != 0;) {
    if (batch_.empty()) MakeBatch();
    link.SendResults(batches_, batch_, SystemClock().Now());
    AwaitAcknowledgement(link, stop);
    for (const Measurement& run : std::exchange(batch_, {})) acknowledged_.push_back(run.id);
    failures_ = 0;
    if (const std::lock_guard lock(mutex_); std::exchange(is_first, false)) {
      resumption_ = {daemon.address.ToString(), Steady::now()};
    }
    SleepFor(batch_period_, stop);
  }
}

void FaultyAgent::MakeBatch() {
  for (int series = 0; series < kSteadySeries; ++series) {
    batch_.push_back(RunOf(host_, fmt::format("steady {}", series), 100));
  }
  const int step = batches_++ % kRunsOfFault;
  if (step == 0) {
    faults_.push_back(
        {fmt::format("fault {} of {}", faults_.size(), host_),
         faults_.size() % 2 == 0 ? IncidentKind::kRegression : IncidentKind::kWrongAnswer});
  }
  const InjectedFault& fault = faults_.back();
  const bool is_bad = step >= kGoodRuns;
  const bool is_slow = is_bad && fault.kind == IncidentKind::kRegression;
  Measurement& run = batch_.emplace_back(RunOf(host_, fault.benchmark, is_slow ? 130 : 100));
  if (is_bad && !is_slow) run.outcome = Outcome::kWrong;
}

void FaultyAgent::AwaitAcknowledgement(AgentLink& link, const std::stop_token& stop) {
  while (true) {
    if (link.TakeAcknowledgement()) return;
    std::unique_lock lock(mutex_);
    if (!event_.wait(lock, stop, [this] { return has_event_; })) throw Error({"stopped"});
    has_event_ = false;
  }
}

}  // namespace benchwatch
