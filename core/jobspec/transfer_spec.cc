#include "core/jobspec/transfer_spec.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/units.h"

namespace benchwatch {
namespace {

// Raise this whenever the work or its timing changes: results then start a new series.
constexpr const char* kMethod = "1";

constexpr std::uint64_t kDefaultBytes = 64U << 20U;

// In the order of TransferPath.
std::vector<std::string> PathNames() {
  return {"host-to-host", "host-to-device", "device-to-host", "on-device"};
}

}  // namespace

std::vector<JobKey> TransferKeys() {
  return WithSamplingKeys(
      {{"transfer", "PATH", "host-to-host, host-to-device, device-to-host or on-device"},
       {"size", "SIZE", "Bytes to copy, such as 512M (64M)"}});
}

TransferSpec ReadTransferSpec(const Settings& settings) {
  const std::vector<std::string> names = PathNames();
  const std::string name = settings.Choice("transfer", names)
                               .value_or(settings.RequiredText("transfer", "host-to-device"));
  const std::uint64_t bytes = settings.Size("size").value_or(kDefaultBytes);
  if (bytes == 0 || bytes % 4 != 0) {
    throw settings.Mistake("size",
                           {.cause = fmt::format("size {} is not whole 4-byte words", bytes),
                            .remedy = "give a positive multiple of 4, such as \"64M\""});
  }
  return {.path = static_cast<TransferPath>(std::ranges::find(names, name) - names.begin()),
          .bytes = bytes,
          .sampling = ReadSampling(settings)};
}

bool RunsOn(const TransferSpec& spec, const Device& device) {
  return device.is_gpu() == (spec.path != TransferPath::kHostToHost);
}

Measurement BlankResult(const TransferSpec& spec) {
  Measurement result{
      .key = {.benchmark = "transfer",
              .params = {{"method", kMethod},
                         {"path", PathNames().at(static_cast<std::size_t>(spec.path))},
                         {"size", FormatSize(spec.bytes)}},
              .metric = "bandwidth"},
      .unit = "GB/s",
      .better = Better::kHigher};
  AddSamplingParams(spec.sampling, result.key.params);
  return result;
}

}  // namespace benchwatch
