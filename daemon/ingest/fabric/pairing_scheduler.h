#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "core/analysis/fabric/fabric_assessment.h"
#include "daemon/incidents/settings.h"
#include "daemon/ingest/fabric/pairing_round.h"

namespace benchwatch::daemon {

// Knows which agents offer a job that needs a partner, and runs one round at a time among them.
class PairingScheduler {
 public:
  // `assessment` must outlive the scheduler, and may change between rounds.
  explicit PairingScheduler(const FabricAssessment& assessment) : assessment_(assessment) {}

  void OnReport(const std::string& host, const AgentReport& report,
                const ProcessorSettings& settings, TimePoint now);

  // Asks for one test of `host` in the next round, whatever its interval, budget and time windows.
  void Demand(const std::string& host) { agents_.at(host).is_demanded = true; }
  void CancelDemand(const std::string& host);
  // Whether `host` has an offer, and some other machine that could take it is not known to be busy.
  [[nodiscard]] bool MayFindPartner(const std::string& host, TimePoint now) const;
  [[nodiscard]] bool IsDemanded(const std::string& host) const;
  [[nodiscard]] bool IsHeld(const std::string& host) const;

  // Begins a round if some machine is due. Call it only while none is running.
  void BeginRound(const ProcessorSettings& settings, TimePoint now);
  // Moves the round on. With `checks_time`, it also looks for machines that have not answered.
  void Advance(TimePoint now, bool checks_time);
  [[nodiscard]] bool is_running() const { return round_.has_value(); }

  [[nodiscard]] std::optional<PairOrder> OrderFor(const std::string& host) const;
  // The machines that need new orders.
  std::set<std::string> TakeChanged();
  // Has every machine of the round sent its orders again, after a write whose effects were lost.
  void RepeatOrders();

 private:
  struct Agent {
    std::string group;
    PairReport report;
    TimePoint last_heard;
    int misses = 0;  // How many rounds in a row have asked it, and not tested it.
    TimePoint not_before;
    bool is_demanded = false;
    std::map<std::string, TimePoint> tested;  // By the name of the offer.
  };

  enum class Need { kNone, kSoon, kRoutine, kRetest, kAsked };

  [[nodiscard]] static bool IsAvailable(const Agent& agent, TimePoint now);
  [[nodiscard]] const PairingRecord& RecordOf(const std::string& host,
                                              const PairOffer& offer) const;
  [[nodiscard]] TimePoint LastTest(const std::string& host, const PairOffer& offer) const;
  [[nodiscard]] Need NeedOf(const std::string& host, const PairOffer& offer,
                            const ProcessorSettings& settings, TimePoint now) const;
  // The offer of `host` on the round's terms that has waited longest, or null.
  [[nodiscard]] const PairOffer* OfferForRound(const std::string& host) const;
  void PlanPairs(TimePoint now);
  void EndRound(TimePoint now);

  const FabricAssessment& assessment_;
  std::map<std::string, Agent> agents_;
  std::optional<PairingRound> round_;
  std::string terms_;  // Of the round.
  int plans_ = 0;      // How often the round has been planned.
  std::set<std::string> changed_;
};

}  // namespace benchwatch::daemon
