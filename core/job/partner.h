#pragma once

// How an agent starts one end of a job that claims a partner, without knowing the job's kind.

#include <optional>
#include <string>

#include "core/job/job.h"

namespace benchwatch {

// Every kind that claims a partner has these keys. The secret of a test is the job's snapshot,
// which reaches neither a result nor a command line.
inline constexpr const char* kListenKey = "listen";
inline constexpr const char* kConnectKey = "connect";
inline constexpr const char* kNicKey = "nic";
inline constexpr const char* kWaitKey = "wait";

// One end of a test between two machines.
struct PairEnd {
  bool listens = false;
  // HOST:PORT. A listener with port 0 takes a free one, and tells Launcher::Progress which.
  std::string address;
  std::string nic;               // One of the job's Nics().
  std::string secret;            // The same at both ends, and not empty.
  std::optional<Duration> wait;  // How long to wait for the other end.
};

// `job` as it runs at `end`. Throws InputError.
Job PairedJob(const JobKinds& kinds, const Job& job, const PairEnd& end);

}  // namespace benchwatch
