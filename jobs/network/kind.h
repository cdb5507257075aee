#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/job/job_kind.h"
#include "core/os/network.h"

namespace benchwatch::jobs::network {

// The results of one NIC, in their order.
enum Figure : std::size_t { kSend, kReceive, kLatency, kFigureCount };

inline constexpr std::uint64_t kSmallestMessage = 8;
inline constexpr std::uint64_t kLargestMessage = 1U << 30U;

// One end of a test of the network between two machines.
struct NetworkSpec final : JobSpec {
  // `snapshot` is the secret of a test that the daemon has arranged, and is otherwise empty.
  NetworkSpec(const Settings& settings, std::string& snapshot);

  [[nodiscard]] Claims claims() const override;
  // There is one step, with kFigureCount results for each NIC.
  [[nodiscard]] std::vector<Step> Steps(const Site& site) const override;
  [[nodiscard]] Duration length() const override;
  [[nodiscard]] std::vector<std::string> Nics() const override;
  [[nodiscard]] bool Uses(const std::string& key, const Site& site) const override;

  [[nodiscard]] bool is_by_hand() const { return secret.empty(); }

  std::string place;
  bool listens = false;
  std::optional<Endpoint> endpoint;  // An agent's job gets one for each test.
  std::vector<std::string> named_nics;
  std::string nic_place;
  std::uint64_t size = 0;  // 0 adapts it to the link.
  Duration duration;       // For each NIC.
  std::optional<Duration> wait;
  std::string secret;
};

// The series of one figure of `nic`, from the memory of `device`.
SeriesKey KeyOfFigure(Figure figure, const std::string& nic, const Device& device,
                      std::uint64_t size);

}  // namespace benchwatch::jobs::network
