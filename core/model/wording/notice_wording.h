#pragma once

// The text of the messages that are sent about incidents. Users' text in it is not escaped.

#include "core/model/wording/incident_wording.h"

namespace benchwatch {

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

// The main evidence, and the first `most_others` of the other findings.
std::vector<std::string> EvidenceLines(const Incident& incident, std::size_t most_others);

}  // namespace benchwatch
