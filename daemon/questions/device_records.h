#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/report_request.h"
#include "core/model/verdict.h"
#include "core/report/document/document.h"
#include "daemon/questions/question_context.h"

namespace benchwatch::daemon {

// One series of a card, against the peers that the incidents use.
struct DeviceSeries {
  Series series;
  std::optional<PlacedRun> latest;  // The latest run that counts.
  TimePoint last_run;
  Outcome outcome = Outcome::kOk;
  bool retired = false;
  bool has_baseline = false;
  std::optional<double> level;
  std::vector<PeerLevel> peers;  // Without itself.
  std::optional<double> peer_median;
  std::optional<double> percent_worse;
  bool provisional = false;  // Some of its peers have only a ProvisionalLevel.
  bool has_finding = false;
};

// All that the store holds about one card, from each host that it has been in.
struct DeviceRecords {
  std::string id;
  std::vector<std::string> hosts;  // Where it was last seen comes last.
  Device device;                   // As far as it is known.
  bool in_service = false;
  TextMap environment;                // As its latest runs recorded it.
  std::vector<DeviceSeries> series;   // Those with findings first, and then the worst.
  std::vector<Incident> incidents;    // Newest first, each with only this card's findings.
  std::vector<HardwareEvent> events;  // Oldest first, with the restarts of its host.
  std::optional<TimedValues> reading;
  std::optional<std::pair<TimePoint, DeviceVerdict>> verdict;  // The latest.
};

// The request's period limits the incidents and the events. Throws InputError.
DeviceRecords ReadDeviceRecords(const QuestionContext& context, const ReportRequest& request);

// The latest runs of `series` in the period, and those of some of its peers at the same times.
Document::PeerPlot ReadPeerPlot(Store& store, const DeviceSeries& series, const Period& period);

}  // namespace benchwatch::daemon
