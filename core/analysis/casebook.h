#pragma once

#include <vector>

#include "core/model/incident.h"

namespace benchwatch {

// A finding, and the incident that it is part of.
struct Case {
  IncidentId incident = 0;
  Finding finding;
};

// Where incidents are kept: the daemon's store, or memory for `benchwatch detect`. A subject is a
// series or, with an id of 0, the host and device of its key.
class Casebook {
 public:
  virtual ~Casebook() = default;

  // Those of `subject` that are open, and at least the last closed one. Newest incident first.
  virtual std::vector<Case> CasesOf(const Series& subject, IncidentKind kind) = 0;

  // From the open incidents of `kind`, at least: the findings on the host of `finding`, and for
  // each incident its latest with the same JobKeyOf and one with the same CauseKey.
  virtual std::vector<Case> Neighbours(IncidentKind kind, const Finding& finding) = 0;

  // The incident must be given a finding at once.
  virtual IncidentId Open(IncidentKind kind) = 0;

  // Adds or replaces the finding of that subject. The incident is then open exactly if one of its
  // findings is, and people are told if that is news.
  virtual void Save(const Case& entry) = 0;
};

}  // namespace benchwatch
