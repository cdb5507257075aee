// Measures the worker beside its peers, in turns, and prints each ratio against its target.

#include <fmt/core.h>

#include <algorithm>
#include <barrier>
#include <cstring>
#include <map>
#include <thread>

#include "benchmarks/deep_check_targets.h"
#include "benchmarks/qualify_targets.h"
#include "benchmarks/scorecard.h"
#include "benchmarks/sustained_targets.h"
#include "core/analysis/statistics.h"
#include "core/base/text.h"
#include "core/config/command_line.h"
#include "core/import/result_file.h"
#include "core/model/wording/series_names.h"
#include "core/os/temporary_folder.h"

namespace benchwatch {
namespace {

using Steady = std::chrono::steady_clock;

double SecondsSince(Steady::time_point start) {
  return std::chrono::duration<double>(Steady::now() - start).count();
}

double MemcpyRate(std::size_t bytes, int thread_count) {
  const std::vector<char> source(bytes, 1);
  std::vector<char> destination(bytes, 2);
  std::vector<double> rates;
  Steady::time_point start;
  bool timing = false;
  std::barrier turn(thread_count, [&]() noexcept {
    if (timing) rates.push_back(static_cast<double>(bytes) / SecondsSince(start) / 1e9);
    timing = !timing;
    start = Steady::now();
  });
  const auto copy = [&](std::size_t part) {
    const std::size_t share = bytes / thread_count;
    for (int i = 0; i < 33; ++i) {
      turn.arrive_and_wait();
      std::memcpy(destination.data() + part * share, source.data() + part * share, share);
      turn.arrive_and_wait();
    }
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(thread_count);
    for (int part = 0; part < thread_count; ++part) threads.emplace_back(copy, part);
  }
  return Median(rates);
}

Figure OurTransfer(const std::string& path, const std::string& size) {
  return OurMedian({"transfer", path, "--size", size, "--device", "0"});
}

void AgainstNvbandwidth(const std::string& program, Scorecard& card) {
  for (const auto& [path, test] : {std::pair{"host-to-device", "host_to_device_memcpy_ce"},
                                   {"device-to-host", "device_to_host_memcpy_ce"},
                                   {"on-device", "device_local_copy"}}) {
    for (const std::string mebibytes : {"64", "512"}) {
      card.Compare(fmt::format("{} {}M / nvbandwidth", path, mebibytes),
                   OurTransfer(path, mebibytes + "M"),
                   Largest({program, "-t", test, "-b", mebibytes}, "SUM", 2), "GB/s", 0.99);
    }
  }
}

void AgainstTransferBench(const std::string& program, Scorecard& card) {
  const TemporaryFolder folder;
  std::string lines;
  for (const int blocks : {132, 264, 528, 1056})
    lines += fmt::format("1 {} (G0->G0->G0)\n", blocks);
  WriteFile(folder.File("copy.cfg"), lines);
  const Figure kernel = OurTransfer("on-device-kernel", "512M");
  // Its Transfer rows, timed inside the kernel, are the higher of its two figures.
  card.Compare("kernel copy 512M / TransferBench", kernel,
               Largest({program, folder.File("copy.cfg"), "512M"}, "Transfer 00", 2), "GB/s", 1.05);
  card.Compare("kernel copy 512M / copy engine", kernel, OurTransfer("on-device", "512M"), "GB/s",
               0.99);
}

void SteadinessOfSuite(int runs, Scorecard& card) {
  std::map<std::string, std::vector<double>> medians;
  std::vector<double> seconds;
  for (int run = 0; run < runs; ++run) {
    const Steady::time_point start = Steady::now();
    for (const auto& [result, place] : Ours({"--device", "0"}))
      medians[Label(result.key)].push_back(Median(result.samples));
    seconds.push_back(SecondsSince(start));
  }
  for (const auto& [label, values] : medians) {
    if (label.find("on-device") == std::string::npos && !label.starts_with("gemm")) continue;
    card.Limit("spread of " + label, 100 * StandardDeviation(values) / Mean(values), "%", 0.15);
  }
  card.Limit("slowest standard suite", std::ranges::max(seconds), "s", 5);
}

ExitStatus Main(const Settings& flags) {
  Scorecard card(flags.Integer("rounds", 1, 100).value_or(3));
  if (const auto program = flags.Text("nvbandwidth")) AgainstNvbandwidth(*program, card);
  if (const auto program = flags.Text("transferbench")) AgainstTransferBench(*program, card);
  if (const auto program = flags.Text("bare_gemm")) {
    for (const auto& [type, side] : {std::pair{"f32", "4096"}, {"bf16", "8192"}, {"fp8", "8192"}}) {
      card.Compare(fmt::format("gemm {} {} / bare cuBLAS", type, side),
                   OurMedian({"gemm", side, "--type", type, "--device", "0"}),
                   Largest({*program, type, side}, ".", 0), "us", 0.99);
    }
  }
  if (const auto program = flags.Text("bare_memory")) MeasureMemory(*program, card);
  if (const auto runs = flags.Integer("units_runs", 1, 1000)) MeasureUnits(*runs, card);
  if (flags.Has("qualify")) MeasureQualify(card);
  if (const auto runs = flags.Integer("sustained_runs", 2, 1000))
    MeasureSustained(*runs, flags.RequiredText("bare_gemm", "build/benchmarks/bare-gemm"), card);
  if (const auto runs = flags.Integer("suite_runs", 2, 1000)) SteadinessOfSuite(*runs, card);
  if (const auto file = flags.Text("fst")) {
    const std::vector<std::string> job{"shortest-distance", *file, "--device", "cpu"};
    card.Compare("shortest distance / OpenFst", OurMedian(job, 1), OurMedian(job, 0), "ns", 6);
  }
  for (const std::string& threads : flags.List("cpu_threads")) {
    const Figure ours =
        OurMedian({"transfer", fmt::format("1 {} (C0->C0->C0)", threads), "--size", "256M"});
    card.Compare(
        fmt::format("CPU copy 256M, {} / memcpy", Count(std::stoi(threads), "thread")), ours,
        [&threads] { return MemcpyRate(256U << 20U, std::stoi(threads)); }, "GB/s", 0.95);
  }
  return card.Print();
}

}  // namespace
}  // namespace benchwatch

int main(int argc, char** argv) {
  return benchwatch::RunProgram(
      {.name = "benchwatch-measure-targets",
       .summary =
           "Measures benchwatch's jobs beside their peers. Exits with 1 if a target is missed.",
       .examples = {"benchwatch-measure-targets --nvbandwidth ./nvbandwidth --suite-runs 30 "
                    "--cpu-threads 1"},
       .options = {{"--nvbandwidth", "PROGRAM", "Copy engines against this"},
                   {"--transferbench", "PROGRAM",
                    "The copy kernel against this, and against the engine"},
                   {"--bare-gemm", "PROGRAM", "GEMM against build/benchmarks/bare-gemm"},
                   {"--bare-memory", "PROGRAM", "memory against build/benchmarks/bare-memory"},
                   {"--units-runs", "N", "The reach, time and spread of this many runs of units"},
                   {"--qualify", "", "20 quick runs of qualify, and one standard run"},
                   {"--sustained-runs", "N",
                    "This many warm runs of sustained, beside --bare-gemm"},
                   {"--suite-runs", "N", "The spread and duration of this many runs of the suite"},
                   {"--fst", "FILE", "Shortest distance on this machine against OpenFst"},
                   {.name = "--cpu-threads",
                    .value = "N",
                    .help = "A CPU copy against memcpy",
                    .repeats = true},
                   {"--rounds", "N", "Turns that each side takes; their median counts (3)"}},
       .run = benchwatch::Main},
      argc, argv);
}
