#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "core/model/measurement.h"
#include "core/model/series.h"

namespace benchwatch {

// The most peers that a series is compared with.
inline constexpr int kMostPeers = 50;

// The level of one series, for comparison with its peers.
struct PeerLevel {
  SeriesId series = 0;
  double baseline = 0;
  double best = 0;  // The better of its baseline and its level.
  double noise_percent = 0;
  bool slow = false;      // It was found slower than its peers.
  bool accepted = false;  // A person has accepted that it may be slower.
};

// Orders series so that the first few of a group are from all over it. It depends on the host and
// the device alone, so that the order in which series arrive does not choose them.
constexpr std::int64_t PeerOrder(const SeriesKey& key) {
  std::uint64_t hash = 0;
  for (const std::string* part : {&key.host, &key.device}) {
    for (const char letter : *part) {
      hash = (hash + static_cast<unsigned char>(letter)) * 0x9E3779B97F4A7C15U;
      hash ^= hash >> 29U;
    }
    ++hash;
  }
  return static_cast<std::int64_t>(hash);
}

// The model of the device that made `run`. Empty if that was not recorded.
std::string ModelOf(const Measurement& run);

// A [[rule]] takes the model of a series from the first of so many of its runs that names one, not
// counting the excluded, or else from its latest run that counts.
inline constexpr int kRunsThatNameModel = 8;

// Equal for series that should perform alike: the same job on the same model, with the same power
// limit, partition mode and link, and the same CPU unless the job stays on the GPU. Empty if the
// model, or the kind of a link, is not known.
std::string PeerGroupOf(const Series& series, const Measurement& run);

// What the members of a peer group have in common, apart from their job.
struct PeerGroupName {
  std::string model;
  std::string conditions;  // "700 W, NVLink". It may be empty.
};
// `group` is as PeerGroupOf gives it.
PeerGroupName NameOfPeerGroup(const std::string& group);

// The peer in the middle of those other than `series`. Nothing if they are too few to compare with.
std::optional<PeerLevel> MiddlePeer(SeriesId series, std::span<const PeerLevel> peers);

// The smallest loss, in percent, that a series with so much noise does not show by chance.
double LeastLossBeyondNoise(double noise_percent);

// The peer in the middle of the others, if `candidate` is clearly worse than they are. It may be
// among `peers`. The threshold rises with `series_count`, the number of series that are watched.
std::optional<PeerLevel> FindBetterPeer(const PeerLevel& candidate,
                                        std::span<const PeerLevel> peers, Better better,
                                        double min_change_percent, std::int64_t series_count);

}  // namespace benchwatch
