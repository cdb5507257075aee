#include "core/analysis/evidence.h"

#include <algorithm>

#include "core/analysis/differences.h"
#include "core/model/diagnosis.h"

namespace benchwatch {
namespace {

constexpr int kRunsEachSide = 7;
// Looking at more peers would say no more, and every series of a fleet may be asking at once.
constexpr int kEnoughMoved = 8;

void Identify(Records& records, const Measurement& run, Finding& finding) {
  finding.model = ModelOf(run);
  finding.gpu_index = records.GpuIndex(finding.series.key);
  finding.command = run.command;
}

Duration SpacingOf(const std::vector<PlacedRun>& runs) {
  if (runs.size() < 2) return {};
  return (runs.back().place.time - runs.front().place.time) / (std::ssize(runs) - 1);
}

PeerCount CountPeers(Records& records, const Finding& finding, const Measurement& run) {
  PeerCount count;
  const std::string group = PeerGroupOf(finding.series, run);
  if (group.empty()) return count;
  // The other cards of its host had their turn just before it.
  const TimePoint since =
      finding.since() - std::min<Duration>(finding.run_spacing / 4, std::chrono::minutes(5));
  for (const PeerLevel& peer : records.Peers(group)) {
    if (count.moved == kEnoughMoved) break;
    if (peer.series == finding.series.id) continue;
    const auto latest = records.RunsUpTo(records.GetSeries(peer.series), kLatestPlace, 1);
    if (latest.empty() || latest.back().place.time < since) continue;
    ++count.compared;
    const double value = latest.back().median;
    const bool worse = (value > peer.baseline) == (finding.series.better == Better::kLower);
    if (worse && RatioPercent(peer.baseline, value) >= Loss(finding) / 2) {
      ++count.moved;
    } else if (!finding.differences.empty() &&
               Shows(latest.back().measurement, finding.differences.front())) {
      ++count.spared;
    }
  }
  return count;
}

}  // namespace

void GatherEvidence(Records& records, IncidentKind kind, Finding& finding) {
  const Series& series = finding.series;
  std::vector<PlacedRun> bad = records.RunsFrom(series, finding.first_bad, kRunsEachSide);
  if (bad.empty()) return;
  const bool went_wrong = kind == IncidentKind::kWrongAnswer || kind == IncidentKind::kFailingJob;
  if (went_wrong) finding.detail = bad.front().measurement.detail;
  Identify(records, bad.front().measurement, finding);
  std::erase_if(bad, [went_wrong](const PlacedRun& run) {
    return (run.measurement.outcome == Outcome::kOk) == went_wrong;
  });

  // What a drift is to be compared with lies further back.
  const int gap = finding.change && finding.change->gradual ? 64 : 0;
  const RunPlace just_before{finding.first_bad.time, finding.first_bad.sequence - 1};
  std::vector<PlacedRun> good = records.RunsUpTo(series, just_before, kRunsEachSide + gap);
  good.resize(std::min<std::size_t>(good.size(), kRunsEachSide));
  if (good.size() > 1) finding.run_spacing = SpacingOf(good);
  if (finding.model.empty() && !good.empty()) finding.model = ModelOf(good.back().measurement);
  finding.differences = FindDifferences(good, bad);
  if (finding.gap && !good.empty() && finding.peers.moved == 0) {
    finding.peers = CountPeers(records, finding, good.back().measurement);
  }
}

void GatherEvidence(Records& records, SeriesId peer, int peers, Finding& finding) {
  const auto own = records.RunsUpTo(finding.series, kLatestPlace, kRunsEachSide);
  if (own.empty()) return;
  Identify(records, own.back().measurement, finding);
  finding.run_spacing = SpacingOf(own);
  finding.peers = {.compared = peers};
  finding.differences =
      FindDifferences(records.RunsUpTo(records.GetSeries(peer), kLatestPlace, kRunsEachSide), own);
  // Any two healthy cards may differ in these.
  std::erase_if(finding.differences, [](const Difference& difference) {
    return difference.name == "pci_address" || difference.name == "numa_node" ||
           difference.name == "ecc_corrected" || difference.name == "cpu";
  });
}

}  // namespace benchwatch
