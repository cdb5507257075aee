#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <thread>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/model/wording/series_names.h"
#include "jobs/common/run/step_run.h"
#include "jobs/memory/kind.h"
#include "jobs/memory/run/host_memory.h"
#include "jobs/memory/run/tested_memory.h"

namespace benchwatch::jobs::memory {
namespace {

// One writing of all the tested memory, and one check of it.
struct Pass {
  Pattern pattern;
  Duration wait{};  // Between the two.
};

// Each pattern is followed by its inverse, so that every cell holds both values.
std::vector<Pass> PassesOf(int rounds, Duration retention) {
  std::vector<Pass> passes;
  const auto add = [&passes](PatternKind kind, int round, Duration wait) {
    for (const Word inverted : {Word{0}, ~Word{0}})
      passes.push_back({{kind, static_cast<Word>(round), inverted}, wait});
  };
  for (int round = 0; round < rounds; ++round) {
    for (const PatternKind kind : kPatternKinds) add(kind, round, Duration::zero());
  }
  if (retention > Duration::zero()) add(PatternKind::kRandom, rounds, retention);
  return passes;
}

std::string DescribePass(const Pass& pass) {
  constexpr std::array kNames{"address", "walking-bit", "solid", "random"};
  return fmt::format("the {}{} pattern{}", pass.pattern.inverted != 0 ? "inverted " : "",
                     kNames.at(static_cast<std::size_t>(pass.pattern.kind)),
                     pass.wait > Duration::zero() ? ", after " + FormatDuration(pass.wait) : "");
}

std::string DescribeMismatches(const TestedMemory::CheckResult& check) {
  const BadWord& example = check.examples.front();
  const Word difference = example.expected ^ example.found;
  const std::string bits = std::has_single_bit(difference)
                               ? fmt::format("bit {}", std::countr_zero(difference))
                               : fmt::format("bits {:#018x}", difference);
  return fmt::format("{} with {}; at address {:#x} expected {:#018x} and found {:#018x} ({})",
                     Count(static_cast<std::int64_t>(check.bad_words), "bad word"),
                     Count(static_cast<std::int64_t>(check.bad_bits), "bad bit"),
                     example.index * sizeof(Word), example.expected, example.found, bits);
}

void AddDetail(Measurement& result, const std::string& text) {
  result.detail += (result.detail.empty() ? "" : "; ") + text;
}

void MarkWrong(Measurement& result, const std::string& text) {
  result.outcome = Outcome::kWrong;
  result.samples.clear();
  AddDetail(result, text);
}

// Stops at the first pass that finds something.
void RunPasses(const std::vector<Pass>& passes, TestedMemory& tested, Measurement& result) {
  for (const Pass& pass : passes) {
    const double write_micros = tested.Write(pass.pattern);
    std::this_thread::sleep_for(pass.wait);
    const TestedMemory::CheckResult check = tested.Check(pass.pattern);
    result.telemetry["bad_words"] = static_cast<double>(check.bad_words);
    result.telemetry["bad_bits"] = static_cast<double>(check.bad_bits);
    if (check.bad_words > 0) {
      MarkWrong(result, DescribePass(pass) + ": " + DescribeMismatches(check));
      const BadWord& example = check.examples.front();
      const bool has_passed = tested.Read(example.index) == example.expected;
      result.detail +=
          fmt::format(", and a second read was {}", has_passed ? "right" : "wrong too");
      return;
    }
    // A device lowers its clocks while it waits, so such a pass says nothing about bandwidth.
    if (pass.wait > Duration::zero()) continue;
    result.samples.push_back(2e-3 * static_cast<double>(tested.bytes()) /
                             std::max(write_micros + check.micros, 1e-3));
  }
}

// With ECC a bad cell gives no mismatch, and shows only in these counts.
void CompareErrorCounts(const NumberMap& before, const NumberMap& after, Measurement& result) {
  for (const char* name : {"ecc_enabled", "remap_pending", "remap_failed", "retirement_pending",
                           "retirement_failed"}) {
    if (after.contains(name)) result.telemetry[name] = after.at(name);
  }
  const auto added = [&](const std::string& name) -> std::int64_t {
    if (!before.contains(name) || !after.contains(name)) return 0;
    const double growth = std::max(after.at(name) - before.at(name), 0.0);
    result.telemetry[name] = after.at(name);
    result.telemetry[name + "_added"] = growth;
    return static_cast<std::int64_t>(growth);
  };
  const auto describe = [](std::int64_t count, const char* noun) {
    return Count(count, noun) + " during the test";
  };
  if (const std::int64_t count = added("ecc_uncorrected"); count > 0)
    MarkWrong(result, describe(count, "uncorrectable memory error"));
  if (const std::int64_t count = added("ecc_corrected"); count > 0)
    AddDetail(result, describe(count, "corrected memory error"));
  const std::int64_t rows = added("remapped_rows_corrected") + added("remapped_rows_uncorrected");
  if (rows > 0) AddDetail(result, describe(rows, "remapped row"));
  if (const std::int64_t count = added("retired_pages"); count > 0)
    AddDetail(result, describe(count, "retired page"));
}

void RecordCoverage(std::uint64_t tested_bytes, std::uint64_t free_bytes, const Device& device,
                    Measurement& result) {
  const auto tested = static_cast<double>(tested_bytes);
  result.telemetry["tested_bytes"] = tested;
  result.telemetry["free_bytes"] = static_cast<double>(free_bytes);
  result.telemetry["coverage_percent"] = 100 * tested / static_cast<double>(free_bytes);
  if (device.memory_bytes > 0) {
    result.telemetry["card_coverage_percent"] =
        100 * tested / static_cast<double>(device.memory_bytes);
  }
}

struct Amounts {
  std::uint64_t free_bytes;
  std::uint64_t wanted_bytes;
};

// Takes the memory to test. Throws InputError for too large a size.
Amounts TakeMemory(const StepRun& step, TestedMemory& tested) {
  const auto& spec = step.spec<MemorySpec>();
  const Device& device = step.site.device;
  const HostMemory host = ReadHostMemory();
  const std::uint64_t free_bytes =
      device.is_gpu() ? step.pool.QueueOf(device).FreeBytes() : host.available;
  const std::uint64_t safe_bytes = device.is_gpu() ? free_bytes : host.SafeBytesSince(host);
  if (spec.size > safe_bytes) {
    throw InputError(spec.size_place,
                     {fmt::format("this needs {} MiB of memory on {}, where {} MiB can be taken",
                                  *spec.size >> 20U, ShortDevice(device.id), safe_bytes >> 20U),
                      "make the size smaller, or free that memory"});
  }
  if (!device.is_gpu()) VolunteerForOomKiller();
  const std::uint64_t wanted =
      spec.BytesToTest(device, safe_bytes, step.pool.allowed_cpus().size());
  tested.Take(wanted);
  return {free_bytes, wanted};
}

}  // namespace

void Measure(StepRun& step) {
  const auto& spec = step.spec<MemorySpec>();
  const Device& device = step.site.device;
  Measurement& result = step.results[0];
  TestedMemory tested(step.pool.QueueOf(device),
                      device.is_gpu() ? std::vector<int>() : step.pool.allowed_cpus());
  const auto [free_bytes, wanted_bytes] = TakeMemory(step, tested);
  const bool leaves_room = spec.leave_room.value_or(false);
  if (wanted_bytes == 0) {
    result.outcome = Outcome::kSkipped;
    result.detail = fmt::format("only {} MiB of memory are free, which is too little to test{}",
                                free_bytes >> 20U, leaves_room ? " and leave room for a user" : "");
    return;
  }
  const std::string shortfall = fmt::format("only {} MiB could be taken", tested.bytes() >> 20U);
  if (tested.bytes() == 0 || (!spec.size && tested.bytes() < MemorySpec::kSmallestChosenSize)) {
    result.outcome = Outcome::kSkipped;
    result.detail = shortfall + ", which is too little to test";
    return;
  }
  RecordCoverage(tested.bytes(), free_bytes, device, result);
  // Each CPU adds bandwidth, so only hosts with as many of them are peers.
  if (!device.is_gpu())
    result.environment["loaded_cpus"] = std::to_string(step.pool.allowed_cpus().size());

  Sensors* sensors = step.pool.SensorsOf(device);
  const auto read_health = [sensors] {
    return sensors != nullptr ? sensors->ReadHealth() : NumberMap();
  };
  const NumberMap before = read_health();
  try {
    RunPasses(PassesOf(device.is_gpu() ? spec.gpu_rounds : 1, spec.retention), tested, result);
  } catch (const std::exception&) {
    // An uncorrectable error ends the device's context. That is this test's finding.
    CompareErrorCounts(before, read_health(), result);
    throw;
  }
  CompareErrorCounts(before, read_health(), result);
  // A driver may refuse the last few pages of what it calls free.
  const std::uint64_t enough = spec.size ? *spec.size - 2 * sizeof(Word) : wanted_bytes / 20 * 19;
  if (tested.bytes() <= enough) AddDetail(result, shortfall);
  if (leaves_room && device.is_gpu() && result.outcome == Outcome::kOk) {
    AddDetail(result, fmt::format("covered {:.0f}% of the free memory, to leave room for a user",
                                  result.telemetry.at("coverage_percent")));
  }
  const Workload load{.lanes = {step.pool.LaneOn(device, {}, [&tested] { tested.Write({}); })}};
  step.pool.RecordTelemetry(load, {&device}, step.results);
}

}  // namespace benchwatch::jobs::memory
