#include "jobs/network/kind.h"

#include <fmt/core.h>

#include <array>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/job/partner.h"
#include "core/model/hardware/device_link.h"
#include "core/model/partner_result.h"
#include "jobs/common/nics.h"

namespace benchwatch::jobs::network {
namespace {

// Raise this whenever the work or its timing changes: results then start a new series.
constexpr const char* kMethod = "1";

std::optional<Endpoint> ReadOwnEndpoint(const Settings& settings) {
  const bool listens = settings.Has(kListenKey);
  if (listens && settings.Has(kConnectKey)) {
    throw settings.Mistake(kConnectKey, {"one end cannot both listen and connect",
                                         "listen on one machine, and connect from the other"});
  }
  const char* key = listens ? kListenKey : kConnectKey;
  const std::optional<std::string> text = settings.Text(key);
  if (!text) return std::nullopt;
  std::optional<Endpoint> endpoint = ParseEndpoint(Trim(*text));
  if (endpoint && (listens || endpoint->port != 0)) return endpoint;
  throw settings.Mistake(key,
                         {fmt::format("\"{}\" is not a host and a port", Printable(*text)),
                          listens ? "write it like 0.0.0.0:7412" : "write it like rig-07:7412"});
}

std::uint64_t ReadMessageSize(const Settings& settings) {
  const std::optional<std::uint64_t> size = settings.Size("size");
  if (!size || (*size >= kSmallestMessage && *size <= kLargestMessage)) return size.value_or(0);
  throw settings.Mistake("size", {"a message cannot have a size of " + FormatSize(*size),
                                  "give 8 to 1G, or leave it out"});
}

}  // namespace

JobKind Kind() {
  return {
      .name = "network",
      .summary = "Measure verified bandwidth both ways, and latency, between two machines",
      .examples = {"--listen 0.0.0.0:7412", "--connect rig-07:7412",
                   "--connect rig-07:7412 --nic mlx5_0:1 --device 0"},
      .keys = {{kListenKey, "HOST:PORT", "By hand: wait here for the other end"},
               {kConnectKey, "HOST:PORT", "By hand: test with the end that listens there"},
               {.name = kNicKey,
                .value = "NAME",
                .help = "RDMA ports or interfaces (each active RDMA port, or else one interface)",
                .is_list = true},
               {"size", "SIZE", "Bytes in each message (1M, or less on a slow link)"},
               {"seconds", "N", "How long to measure each NIC (1)"},
               {kWaitKey, "TIME", "How long to wait for the other end (1m; to connect, 10s)"}},
      .read = ReadSpec<NetworkSpec>,
      .check_for_fleet = [](const Settings& settings) {
        RefuseAddressKeys(settings, {kListenKey, kConnectKey});
      }};
}

NetworkSpec::NetworkSpec(const Settings& settings, std::string& snapshot)
    : place(settings.PlaceOf(kListenKey)),
      listens(settings.Has(kListenKey)),
      endpoint(ReadOwnEndpoint(settings)),
      named_nics(ReadNicNames(settings, kNicKey)),
      nic_place(settings.PlaceOf(kNicKey)),
      size(ReadMessageSize(settings)),
      duration(std::chrono::round<Duration>(
          std::chrono::duration<double>(settings.Number("seconds", 0.01, 3600).value_or(1)))),
      wait(settings.Time(kWaitKey, std::chrono::milliseconds(10))),
      secret(snapshot) {}

Claims NetworkSpec::claims() const {
  return {.devices = DeviceUse::kCpuUnlessChosen, .worker = WorkerUse::kOwn, .partner = true};
}

std::vector<Step> NetworkSpec::Steps(const Site& site) const {
  Step step;
  for (const std::string& nic : Nics()) {
    if (const auto absence = FindNicAbsence(nic)) throw InputError(nic_place, *absence);
    for (const Figure figure : {kSend, kReceive, kLatency}) {
      step.results.push_back({.key = KeyOfFigure(figure, nic, site.device, size),
                              .unit = figure == kLatency ? "us" : "GB/s",
                              .better = figure == kLatency ? Better::kLower : Better::kHigher});
    }
  }
  step.note = [](const Measurement& result, double /*median*/) {
    return DescribeRoute(result.environment);
  };
  return {step};
}

Duration NetworkSpec::length() const {
  return duration * std::ssize(Nics()) + wait.value_or(Duration());
}

std::vector<std::string> NetworkSpec::Nics() const {
  return named_nics.empty() ? DefaultNics() : named_nics;
}

bool NetworkSpec::Uses(const std::string& key, const Site& /*site*/) const {
  return !listens || (key != "size" && key != "seconds");
}

SeriesKey KeyOfFigure(Figure figure, const std::string& nic, const Device& device,
                      std::uint64_t size) {
  constexpr std::array kTests{kSendTest, kReceiveTest, kLatencyTest};
  SeriesKey key{.benchmark = "network",
                .params = {{"method", kMethod}, {kTestParam, kTests.at(figure)}},
                .metric = figure == kLatency ? "latency" : "bandwidth",
                .device = device.is_gpu() ? DeviceLink{{device.id, nic}}.ToString() : nic};
  if (device.is_gpu()) key.params["memory"] = "gpu";
  if (size != 0 && figure != kLatency) key.params["size"] = FormatSize(size);
  return key;
}

}  // namespace benchwatch::jobs::network
