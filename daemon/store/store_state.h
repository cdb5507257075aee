#pragma once

#include <string>

namespace benchwatch::daemon {

// What is wrong with the daemon's store at one moment. Each text is empty if it does not apply.
struct StoreState {
  std::string write_failure;  // Why the latest write failed.
  std::string damage;         // What was found damaged, until a check finds the database sound.
  std::string size_problem;   // Why the size cap cannot be kept.

  // Whether results and incidents may be missing from what the daemon shows.
  [[nodiscard]] bool is_failing() const { return !write_failure.empty() || !damage.empty(); }

  // Every problem with its remedy, on one line. Empty if there is none.
  [[nodiscard]] std::string Describe() const;

  // The same without paths and settings, for a caller without a token. Empty unless the
  // store is failing.
  [[nodiscard]] std::string DescribeInPublic() const;
};

}  // namespace benchwatch::daemon
