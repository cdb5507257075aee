#include "jobs/common/run/rendezvous.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "core/base/text.h"
#include "core/os/environment.h"
#include "jobs/common/run/rank_role.h"

namespace benchwatch::jobs {

Rendezvous::Rendezvous(const Ranks& ranks, TextMap terms, Deadline deadline) {
  terms["benchwatch"] = Version();
  terms["ranks"] = std::to_string(ranks.count);
  const auto left = std::chrono::floor<Duration>(deadline - std::chrono::steady_clock::now());
  const MeetingPlan plan{ranks, std::move(terms), ranks.count == 1 ? Deadline::max() : deadline,
                         std::min<Duration>(left / 12, std::chrono::seconds(2))};
  role_ = ranks.rank == 0 ? LeadRanks(plan) : FollowFirstRank(plan);
  hosts_ = AllGather(HostName());
}

Rendezvous::~Rendezvous() = default;

std::string Rendezvous::Combine(const std::string& part, const Combiner& combine) {
  return role_->Combine(part, combine);
}

std::vector<std::string> Rendezvous::AllGather(const std::string& part) {
  return UnpackStrings(Combine(part, PackStrings));
}

void Rendezvous::Barrier() {
  Combine("", [](const std::vector<std::string>& /*parts*/) { return std::string(); });
}

void Rendezvous::Check() { role_->Check(); }

void Rendezvous::Fail(const std::string& cause) { throw role_->Fail(cause); }

// Each string follows its length and a colon.
std::string PackStrings(const std::vector<std::string>& strings) {
  std::string packed;
  for (const std::string& one : strings) packed += fmt::format("{}:{}", one.size(), one);
  return packed;
}

std::vector<std::string> UnpackStrings(std::string_view packed) {
  std::vector<std::string> strings;
  while (!packed.empty()) {
    const std::size_t colon = packed.find(':');
    const auto length =
        static_cast<std::size_t>(ParseInteger(packed.substr(0, colon)).value_or(-1));
    if (colon == std::string_view::npos || length >= packed.size() - colon)
      throw Error({"another rank's message is garbled"});
    strings.emplace_back(packed.substr(colon + 1, length));
    packed.remove_prefix(colon + 1 + length);
  }
  return strings;
}

}  // namespace benchwatch::jobs
