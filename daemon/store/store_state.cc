#include "daemon/store/store_state.h"

#include <vector>

#include "core/base/text.h"

namespace benchwatch::daemon {
namespace {

constexpr const char* kRemedyForDamage =
    "stop the daemon, and restore a backup with `benchwatchd --restore FILE`";

}  // namespace

std::string StoreState::Describe() const {
  std::vector<std::string> problems;
  if (!write_failure.empty()) problems.push_back("nothing can be stored: " + write_failure);
  if (!damage.empty()) {
    problems.push_back("the database is damaged (" + damage + "); " + kRemedyForDamage);
  }
  if (!size_problem.empty()) problems.push_back(size_problem);
  return Join(problems, "; and ");
}

std::string StoreState::DescribeInPublic() const {
  if (!damage.empty()) return std::string("the database is damaged; ") + kRemedyForDamage;
  if (write_failure.empty()) return "";
  return "nothing can be stored; check the database's disk, and see `benchwatch status` for the "
         "cause";
}

}  // namespace benchwatch::daemon
