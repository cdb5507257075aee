#pragma once

// The words for incidents that every rendering shares. They hold users' text as it is; whoever
// shows them escapes them for the medium.

#include <string>
#include <vector>

#include "core/model/incident.h"

namespace benchwatch {

// "rig-07 GPU 3 (H200)". Empty if the series names neither host nor device.
std::string Whereabouts(const Finding& finding);

// "gemm bf16 8192 is 4.6% slower, 1391 -> 1455 us"
std::string Complaint(IncidentKind kind, const Finding& finding);

// "rig-07 GPU 3 (H200): gemm bf16 8192 is 4.6% slower, 1391 -> 1455 us"
std::string Title(const Incident& incident);

// Since when, how sure, the likely cause, and the first `most_others` of the other findings.
std::vector<std::string> EvidenceLines(const Incident& incident, std::size_t most_others);

// What has happened to it, in order.
std::vector<std::pair<TimePoint, std::string>> Timeline(const Incident& incident);

// A shell command that makes the worst measurement again. Empty if none is known. Anybody who may
// submit can choose its words, so unless it is one of our built-in jobs it is commented out.
std::string ReproduceCommand(const Incident& incident);

// A notice, in parts that a channel can lay out and cut.
struct NoticeText {
  std::string headline;               // "ALERT #4 rig-07 ..."
  std::vector<std::string> evidence;  // Few and short.
  std::vector<std::string> others;    // A line for each further finding.
  std::string command;
  std::string link;
};

NoticeText TextOf(const Notice& notice);

// The evidence, the first `most_others` of the others, and a count of the rest.
std::vector<std::string> BodyLines(const NoticeText& text, std::size_t most_others);

// The whole of a notice in plain text, with the first few of the other findings.
std::vector<std::string> NoticeLines(const Notice& notice);

}  // namespace benchwatch
