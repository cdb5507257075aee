#include "agent/scheduling/fleet_jobs.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "benchwatch/v1/suite.pb.h"
#include "core/base/lookup.h"
#include "core/base/text.h"
#include "core/convert/convert.h"
#include "jobs/fleet_entry.h"

namespace benchwatch::agent {
namespace {

// These two keep the heartbeat small, whatever the daemon has sent.
constexpr std::size_t kMostLeftOut = 10;
constexpr std::size_t kLongestRefusal = 300;

bool NeedsPartner(const JobEntry& entry) { return entry.job && entry.job->claims().partner; }

}  // namespace

FleetJobs::FleetJobs(AgentState& state, JobKinds kinds, Log log)
    : state_(state), kinds_(std::move(kinds)), log_(std::move(log)) {
  const std::optional<std::string> saved = state.LoadFleetSuite();
  v1::FleetSuite message;
  if (saved && message.ParseFromString(*saved)) suite_ = FromMessage<FleetSuite>(message);
}

void FleetJobs::Configure(const AgentConfig& own) {
  own_ = own;
  Combine();
}

bool FleetJobs::Update(const FleetSuite& suite) {
  if (suite_ == suite) return false;
  suite_ = suite;
  v1::FleetSuite message;
  ToMessage(suite, message);
  state_.SaveLater("the fleet's suite", [bytes = message.SerializeAsString()](AgentState& saved) {
    saved.SaveFleetSuite(bytes);
  });
  if (DigestOf(OwnPart()) == suite_state_.digest) return false;
  Combine();
  if (suite_state_.digest.empty()) log_.Info("the fleet no longer has a suite for this machine");
  return true;
}

FleetSuite FleetJobs::OwnPart() const {
  return suite_ && own_.follows_fleet ? SuiteFor(*suite_, own_.host, own_.labels) : FleetSuite();
}

void FleetJobs::Combine() {
  const FleetSuite part = OwnPart();
  suite_state_ = {own_.follows_fleet, own_.has_own_jobs, DigestOf(part)};
  jobs_ = own_.has_own_jobs ? own_.jobs : std::vector<JobEntry>();
  const bool has_partner_job = std::ranges::any_of(jobs_, NeedsPartner);
  std::set<std::string> own_names;
  for (const JobEntry& entry : jobs_) own_names.insert(jobs::NameOfEntry(entry));

  std::vector<std::string> taken;
  for (JobEntry& entry : ReadEntries(part)) {
    const std::string name = jobs::NameOfEntry(entry);
    if (own_names.contains(name)) {
      LeaveOut(fmt::format("the job \"{}\"", name), "its own config has a job of that name");
    } else if (NeedsPartner(entry) && !has_partner_job) {
      LeaveOut(fmt::format("the job \"{}\"", name),
               fmt::format("it opens a port, and its own config has no {} job", entry.job->kind));
    } else {
      taken.push_back(name);
      jobs_.push_back(std::move(entry));
    }
  }
  if (!taken.empty()) log_.Info("following the fleet's suite: " + Join(taken, "; "));
  if (jobs_.empty()) jobs_ = own_.jobs;
}

// Of two jobs with one name, the later is kept.
std::vector<JobEntry> FleetJobs::ReadEntries(const FleetSuite& part) {
  if (part.empty()) return {};
  Timing defaults;
  try {
    if (part.jobs.size() > FleetSuite::kMostJobs) throw InputError({"it has too many jobs"});
    defaults = jobs::ReadSchedule(jobs::SettingsOfTable(part.schedule));
  } catch (const InputError& error) {
    LeaveOut("the whole suite", error.problem().cause);
    return {};
  }
  if (part.jobs.empty() && !own_.has_own_jobs) return jobs::DefaultEntries(defaults);
  std::vector<JobEntry> entries;
  for (const FleetJob& job : part.jobs) {
    try {
      JobEntry entry = jobs::ReadFleetEntry(jobs::SettingsOfTable(job.settings), defaults, kinds_);
      const std::string name = jobs::NameOfEntry(entry);
      std::erase_if(entries,
                    [&name](const JobEntry& other) { return jobs::NameOfEntry(other) == name; });
      entries.push_back(std::move(entry));
    } catch (const InputError& error) {
      LeaveOut(fmt::format("a {} job", TextOr(job.settings, "kind")), error.problem().cause);
    }
  }
  return entries;
}

void FleetJobs::LeaveOut(const std::string& what, const std::string& why) {
  if (suite_state_.left_out.size() == kMostLeftOut) return;
  const std::string text = Shortened(Printable(what + ": " + why), kLongestRefusal);
  log_.Warn("of the fleet's suite, this agent leaves out " + text);
  suite_state_.left_out.push_back(text);
}

}  // namespace benchwatch::agent
