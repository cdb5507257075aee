#include "core/jobspec/transfer_spec.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/jobspec/transfer_check.h"
#include "core/jobspec/transfer_presets.h"
#include "core/os/files.h"

namespace benchwatch {
namespace {

// `name` is the file, or empty for text that was given in place.
std::vector<TransferSpec::Line> ReadLines(const std::string& text, const std::string& name,
                                          const TransferSpec& spec) {
  std::vector<TransferSpec::Line> lines;
  std::vector<std::string> remarks;
  std::size_t number = 0;
  for (const std::string_view whole : Lines(text)) {
    ++number;
    const std::string_view line = Trim(whole);
    if (line.starts_with("##")) remarks.emplace_back(Trim(line.substr(2)));
    if (line.empty() || line.starts_with('#')) continue;
    const std::string place = name.empty() ? spec.place : fmt::format("{}:{}", name, number);
    // Any one device will do for finding mistakes in the line itself.
    CheckTransfers(ParseTransferLine(line, {{0}, {0}, spec.settings.meaning_of_u}, place), place);
    lines.push_back({std::string(line), place, std::exchange(remarks, {})});
  }
  if (lines.empty()) {
    throw InputError(name.empty() ? spec.place : name,
                     {"holds no transfers", "add a line such as: 1 1 (C0->D0->G0)"});
  }
  return lines;
}

bool LooksLikeLines(std::string_view text) {
  return Trim(text).find_first_of("-#0123456789") == 0 &&
         text.find_first_of(" \t") != std::string_view::npos;
}

std::vector<std::uint64_t> Sizes(const TransferSettings& settings) {
  if (settings.bytes != 0) return {settings.bytes};
  std::vector<std::uint64_t> sizes;
  for (std::uint64_t power = 1U << 10U; power <= 1U << 29U; power *= 2) {
    for (int i = 0; i < settings.sizes_per_doubling; ++i) {
      sizes.push_back((power + power * i / settings.sizes_per_doubling) / 4 * 4);
    }
  }
  return sizes;
}

std::vector<TransferTest> TestsOfLines(const TransferSpec& spec, const Site& site) {
  LineContext context = ContextOf(site.devices);
  context.meaning_of_u = spec.settings.meaning_of_u;
  std::vector<TransferTest> tests;
  tests.reserve(spec.lines.size());
  for (const auto& [text, place, remarks] : spec.lines) {
    tests.push_back(
        {.transfers = ParseTransferLine(text, context, place), .place = place, .remarks = remarks});
  }
  return tests;
}

KernelSettings KernelFor(const TransferSpec& spec, const TransferTest& test) {
  KernelSettings kernel = spec.settings.kernel;
  if (spec.settings.unroll_given) return kernel;
  if (spec.name == "a2a") kernel.unroll = 2;
  if (std::ranges::count(test.transfers, kAutomaticCount, &Transfer::sub_executors) > 0)
    kernel.unroll = kAutomaticUnroll;
  return kernel;
}

}  // namespace

TransferSpec ReadTransferSpec(const Settings& settings, std::string& snapshot) {
  const std::string what = settings.RequiredText("transfer", "host-to-device");
  TransferSpec spec{.place = settings.PlaceOf("transfer"),
                    .settings = ReadTransferSettings(settings)};
  std::error_code ignored;
  if (std::ranges::count(TransferNames(), what) > 0) {
    spec.name = what;
  } else if (!snapshot.empty() || what == "-" || std::filesystem::exists(what, ignored)) {
    if (snapshot.empty()) snapshot = Printable(ReadTextFile(what), /*kept=*/"\r\n\t");
    spec.lines = ReadLines(snapshot, what, spec);
  } else if (LooksLikeLines(what)) {
    spec.lines = ReadLines(what, "", spec);
  } else if (std::ranges::count(
                 Split("a2asweep schmoo one2all sweep rsweep healthcheck a2a_n nicrings nicp2p",
                       " "),
                 what) > 0) {
    throw InputError(spec.place, OnlyInTransferBench("the preset " + what));
  } else {
    throw InputError(spec.place,
                     {fmt::format("\"{}\" is not a transfer line, a file or a preset", what),
                      Suggest(what, TransferNames())});
  }
  return spec;
}

DeviceUse DeviceUseOf(const TransferSpec& spec) {
  return spec.name.empty() ? DeviceUse::kNamesItsOwn : DeviceUseOfName(spec.name);
}

std::vector<TransferTest> PlanTests(const TransferSpec& spec, const Site& site) {
  std::vector<TransferTest> tests;
  for (TransferTest& unsized :
       spec.name.empty() ? TestsOfLines(spec, site) : NamedTests(spec, site)) {
    if (unsized.place.empty()) unsized.place = spec.place;
    unsized.kernel = KernelFor(spec, unsized);
    for (const std::uint64_t size : Sizes(spec.settings)) {
      TransferTest& test = tests.emplace_back(unsized);
      for (Transfer& transfer : test.transfers) {
        if (transfer.bytes == 0) transfer.bytes = size;
        if (transfer.executor == Executor::kEngine) transfer.sub_executors = 1;
      }
      for (Cell& cell : test.cells) cell.matrix += ", " + FormatSize(size);
      CheckTest(test, spec.settings, site.devices);
      unsized.remarks.clear();
      if (std::ranges::count(unsized.transfers, 0U, &Transfer::bytes) == 0) break;
    }
  }
  if (tests.empty()) {
    throw InputError(spec.place, {spec.name + " finds no link to measure here",
                                  "run it where GPUs have peer access"});
  }
  return tests;
}

std::vector<std::string> UnusedSettings(const TransferSpec& spec, const Site& site,
                                        const TextMap& given) {
  std::vector<Executor> executors;
  for (const TransferTest& test : PlanTests(spec, site)) {
    for (const Transfer& transfer : test.transfers) executors.push_back(transfer.executor);
  }
  std::vector<std::string> unused;
  for (const auto& [key, value] : given) {
    if (!SettingApplies(key, spec.name, executors)) unused.push_back(key);
  }
  return unused;
}

}  // namespace benchwatch
