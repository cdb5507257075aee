#pragma once

#include <optional>
#include <string>

#include "core/rpc/address.h"

namespace benchwatch::agent {

// Where the agent reports, and with what token. A machine that joins gets a token of its own, which
// is kept in its state folder; the join file is not needed after that.
class Enrolment {
 public:
  struct Options {
    std::optional<Address> chosen;  // By flag, config or environment. It wins over a join file's.
    std::string join_file;          // It need not exist, yet or any more.
    std::string state_file;
    std::string host;
  };

  explicit Enrolment(Options options) : options_(std::move(options)) {}

  // Joins first, if it has to. Throws Error if that fails.
  Address Current();

  // The daemon no longer knows our token. If there is a new join file, Current then uses that.
  void Refused() { refused_ = true; }

 private:
  [[nodiscard]] std::optional<Address> ReadInvitation() const;
  [[nodiscard]] Address Redirected(Address address) const;

  Options options_;
  bool refused_ = false;
};

}  // namespace benchwatch::agent
