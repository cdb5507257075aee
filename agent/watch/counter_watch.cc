#include "agent/watch/counter_watch.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <map>

#include "core/base/text.h"
#include "core/model/wording/series_names.h"
#include "core/os/files.h"

namespace benchwatch::agent {
namespace {

constexpr Duration kPauseCheckPeriod = std::chrono::milliseconds(100);
// Without persistence mode, NVIDIA's driver takes seconds to start each idle card for a reading.
constexpr int kIntervalsIfCostly = 5;
// Readings may take this share of a core. With the agent and its idle checks, that stays under
// 0.2%.
constexpr double kShareForReadings = 0.0012;
constexpr std::size_t kCostsKept = 3;
constexpr std::size_t kMostCounterProblems = 8;
constexpr std::size_t kLongestCounterProblem = 600;

bool HasValue(const DeviceCounters& counters, const std::string& name, double value) {
  const auto found = counters.values.find(name);
  return found != counters.values.end() && found->second == value;
}

bool IsCostlyAndIdle(const std::vector<DeviceCounters>& all) {
  const auto is_costly = [](const auto& card) { return HasValue(card, "persistence_mode", 0); };
  const auto is_idle = [](const DeviceCounters& card) {
    return card.is_port || HasValue(card, "utilisation_percent", 0);
  };
  return std::ranges::any_of(all, is_costly) && std::ranges::all_of(all, is_idle);
}

// Devices that lack the same readings for the same cause share a sentence.
std::vector<std::string> DescribeGaps(const std::vector<DeviceCounters>& all) {
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> devices_by_gap;
  for (const DeviceCounters& counters : all) {
    // A card that has fallen off the bus is a fault, which the daemon reports.
    if (HasValue(counters, "on_bus", 0)) continue;
    const std::string device = ShortDevice(counters.device);
    if (!counters.problem.empty())
      devices_by_gap[{"the counters", counters.problem}].push_back(device);
    std::map<std::string, std::vector<std::string>> names_by_cause;
    for (const auto& [name, cause] : counters.unreadable) names_by_cause[cause].push_back(name);
    for (const auto& [cause, names] : names_by_cause)
      devices_by_gap[{Join(names, ", "), cause}].push_back(device);
  }
  std::vector<std::string> problems;
  for (const auto& [gap, devices] : devices_by_gap) {
    if (problems.size() == kMostCounterProblems) break;
    const std::string problem =
        fmt::format("cannot read {} of {}: {}", gap.first, Join(devices, ", "), gap.second);
    problems.push_back(Shortened(Printable(problem), kLongestCounterProblem));
  }
  return problems;
}

}  // namespace

Duration ProcessorTimeOfChildren() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return std::chrono::seconds(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         Duration(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

void CounterWatch::Configure(const WatchSettings& settings) {
  if (settings.counters != settings_.counters ||
      settings.counter_interval != settings_.counter_interval ||
      settings.counter_interval_was_named != settings_.counter_interval_was_named) {
    timer_.Wake();
  }
  settings_ = settings;
  if (!settings_.counters) problems_.clear();
}

void CounterWatch::SetDevices(std::vector<Device> devices) {
  // A faulty card may well make the probe hang, and its counters are what shows the fault.
  if (std::ranges::count(devices, kUnknownGpus, &Device::id) > 0 &&
      std::ranges::count(devices_, kUnknownGpus, &Device::id) == 0 && !devices_.empty()) {
    return;
  }
  if (devices != devices_) timer_.Wake();
  devices_ = std::move(devices);
}

Async<> CounterWatch::Run(std::stop_token stop) {
  using Steady = std::chrono::steady_clock;
  while (!stop.stop_requested()) {
    const Steady::time_point start = Steady::now();
    const Duration interval = co_await Step(stop);
    const auto taken = std::chrono::ceil<Duration>(Steady::now() - start);
    // However slow the driver is, the cards are closed for half of an interval between readings.
    co_await timer_.Sleep(std::max(interval - taken, interval / 2), stop);
  }
}

Async<Duration> CounterWatch::Step(std::stop_token stop) {
  if (context_.is_paused()) co_return settings_.counter_interval;
  if (!settings_.counters || !HasAnythingToRead()) {
    problems_.clear();
    co_return settings_.counter_interval;
  }
  std::stop_source reading;
  const std::stop_callback on_stop(stop, [&reading] { reading.request_stop(); });
  Counters counters;
  bool abandoned = false;
  const Duration time_before = context_.workers_time();
  co_await RunWithHelper(Read(counters, reading.get_token()), AbandonAtPause(reading, abandoned),
                         reading);
  if (abandoned || stop.stop_requested() || !settings_.counters)
    co_return settings_.counter_interval;

  problems_ = DescribeGaps(counters);
  costs_.push_back(context_.workers_time() - time_before);
  if (costs_.size() > kCostsKept) costs_.pop_front();
  const Duration interval = IntervalAfter(counters);
  if (!counters.empty()) context_.on_reading(std::move(counters));
  co_return interval;
}

Duration CounterWatch::IntervalAfter(const Counters& counters) const {
  const Duration longest = kIntervalsIfCostly * settings_.counter_interval;
  if (IsCostlyAndIdle(counters)) return longest;
  if (settings_.counter_interval_was_named) return settings_.counter_interval;
  // The cost of a reading includes that of any other worker that ended during it.
  const Duration cost = std::ranges::min(costs_);
  return std::clamp<Duration>(std::chrono::round<std::chrono::seconds>(cost / kShareForReadings),
                              settings_.counter_interval, longest);
}

bool CounterWatch::HasAnythingToRead() const {
  const auto is_card = [](const Device& device) { return !device.pci_address.empty(); };
  if (std::ranges::any_of(devices_, is_card)) return true;
  return !devices_.empty() && !ListFolder(context_.sysfs + "/class/infiniband").empty();
}

Async<> CounterWatch::Read(Counters& counters, std::stop_token stop) {
  // A probe may replace the list during the reading.
  const std::vector<Device> devices = devices_;
  counters = co_await context_.read(devices, std::move(stop));
}

Async<> CounterWatch::AbandonAtPause(std::stop_source reading, bool& abandoned) {
  while (!reading.stop_requested()) {
    abandoned = context_.is_paused();
    if (abandoned) reading.request_stop();
    co_await Sleep(kPauseCheckPeriod, reading.get_token());
  }
}

}  // namespace benchwatch::agent
