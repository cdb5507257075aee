#pragma once

#include <vector>

#include "core/model/incident.h"

namespace benchwatch {

// A finding, and the incident that it is part of.
struct IncidentFinding {
  IncidentId incident = 0;
  IncidentKind kind = IncidentKind::kRegression;
  Finding finding;
};

// Where incidents are kept: the daemon's store, or memory for `benchwatch detect`. A subject is a
// series or, with an id of 0, the host and device of its key. No call here sees a finding that
// has been withdrawn.
class IncidentStore {
 public:
  virtual ~IncidentStore() = default;

  // The findings of `subject` that are open, and at least the latest closed one, in any order.
  virtual std::vector<IncidentFinding> FindingsOf(const Series& subject, IncidentKind kind) = 0;

  // The findings that `finding` may share an incident with. From the open incidents of `kind`,
  // these are at least the findings on its host, and for each incident its latest with the same
  // JobKeyOf and one with the same CauseKey. If `finding` is closed, they are instead findings on
  // its host or of its job that cover some of the same time.
  virtual std::vector<IncidentFinding> Neighbours(IncidentKind kind, const Finding& finding) = 0;

  // Whether `incident` has a finding about `subject`.
  virtual bool Holds(IncidentId incident, const Series& subject) = 0;

  // Opens an incident. The caller must save a finding in it at once.
  virtual IncidentId Open(IncidentKind kind) = 0;

  // Adds or replaces the finding of that subject. The incident is then open exactly if one of its
  // findings is, and a notice is queued if it has opened or closed.
  virtual void Save(const IncidentFinding& entry) = 0;
};

}  // namespace benchwatch
