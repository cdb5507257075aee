#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "core/model/measurement.h"
#include "core/model/partner_result.h"

namespace benchwatch {

// Machines whose tests give the figures of their slowest part, with some noise.
class SimulatedFabric {
 public:
  struct Nic {
    double sends = 20;  // GB/s.
    double receives = 20;
    double latency = 2;
    std::string speed = "200 Gb/s";
    double wrong_share = 0;  // Of its tests.
    bool fails = false;
    bool cannot_listen = false;
    bool is_unreachable = false;  // At the address that it offers.
    bool falls_back = false;
  };

  // With `in_rack` machines in each of the racks r0, r1 and so on, or else without racks.
  SimulatedFabric(int machines, int in_rack, unsigned seed = 1) : random_(seed) {
    for (int number = 0; number < machines; ++number) {
      racks[Name(number)] = in_rack == 0 ? "" : fmt::format("r{}", number / in_rack);
    }
  }

  static std::string Name(int number) { return fmt::format("n{}", number); }
  [[nodiscard]] std::string GroupOf(const std::string& host) const {
    return racks.at(host).empty() ? "" : "rack " + racks.at(host);
  }
  Nic& NicOf(const std::string& host, const std::string& name = "mlx5_0:1") {
    return nics_[host + name];
  }

  // The three results of the end on `host`, which has `partner`, and then those of the other end.
  std::vector<Measurement> Test(const std::string& id, const std::string& host,
                                const std::string& nic, const Partner& partner, TimePoint time) {
    const Nic& own = NicOf(host, nic);
    const Nic& other = NicOf(partner.host, partner.device);
    double path = own.falls_back || other.falls_back ? 2 : 1e9;
    if (partner.group != partner.own_group) {
      for (const std::string& end : {host, partner.host}) {
        if (uplinks.contains(racks.at(end))) path = std::min(path, uplinks.at(racks.at(end)));
      }
    }
    const double dip = Happens(share_of_dips) ? 0.5 : 1;
    const std::array figures{Noisy(dip * std::min({own.sends, other.receives, path})),
                             Noisy(std::min({own.receives, other.sends, path})),
                             Noisy(std::max(own.latency, other.latency))};
    Outcome outcome =
        Happens(std::max(own.wrong_share, other.wrong_share)) ? Outcome::kWrong : Outcome::kOk;
    if (own.fails || other.fails || (partner.listens ? other : own).cannot_listen)
      outcome = Outcome::kFailed;
    std::vector<Measurement> results;
    Measurement common{.time = time, .run = id, .job = "network", .outcome = outcome};
    if ((partner.listens ? other : own).is_unreachable) {
      common.outcome = Outcome::kDisturbed;
      common.detail = std::string(kNoDataCrossed) + ": cannot reach 10.0.0.1:4711; some advice";
    }
    AddEnd(common, host, nic, partner, figures, results);
    AddEnd(common, partner.host, partner.device,
           {host, nic, partner.round, partner.own_group, partner.group, partner.rail,
            !partner.listens},
           {figures[1], figures[0], figures[2]}, results);
    return results;
  }

  std::map<std::string, std::string> racks;  // By host.
  std::map<std::string, double> uplinks;     // By rack. The others limit nothing.
  double noise = 0.003;
  double share_of_dips = 0;  // Of the tests, which are then half as fast by chance.

 private:
  bool Happens(double chance) { return std::bernoulli_distribution(chance)(random_); }
  double Noisy(double value) { return value * (1 + noise * std::normal_distribution()(random_)); }

  void AddEnd(Measurement result, const std::string& host, const std::string& name,
              const Partner& partner, const std::array<double, 3>& figures,
              std::vector<Measurement>& results) {
    constexpr std::array kTests{kSendTest, kReceiveTest, kLatencyTest};
    const Nic& nic = NicOf(host, name);
    result.partner = partner;
    result.environment = {{"nic_speed", nic.speed}};
    if (nic.falls_back) result.environment[kRdmaFallback] = "libibverbs is missing";
    for (std::size_t figure = 0; figure < figures.size(); ++figure) {
      const bool is_latency = figure == 2;
      result.id = fmt::format("{} {} {}", result.run, host, figure);
      result.key = {"network",
                    {{"method", "1"}, {kTestParam, kTests.at(figure)}},
                    is_latency ? "latency" : "bandwidth",
                    host,
                    name};
      result.unit = is_latency ? "us" : "GB/s";
      result.better = is_latency ? Better::kLower : Better::kHigher;
      if (result.outcome == Outcome::kOk) result.samples = {figures.at(figure)};
      results.push_back(result);
    }
  }

  std::map<std::string, Nic> nics_;
  std::mt19937 random_;
};

}  // namespace benchwatch
