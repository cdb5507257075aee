#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "benchwatch/internal/network.pb.h"
#include "jobs/common/run/nic_buffer.h"
#include "jobs/transfer/nic_ends.h"
#include "jobs/transfer/run/buffers.h"

namespace benchwatch::jobs::transfer {

using internal::RankTransfers;

// One rank's ends of the transfers between NICs in a test. The executing end writes or reads the
// other's memory, over one connection for each queue pair. The calls throw Error or NicError.
class NicTransfers {
 public:
  NicTransfers(const TransferTest& test, const TransferSettings& settings, const Machine& machine,
               DevicePool& pool);

  // Adds what the other ranks need to reach these ends.
  void Describe(RankTransfers& own);
  // `all` is what all ranks have described. Adds the environment of each end to `own`.
  void Connect(const RankTransfers& all, RankTransfers& own);

  // The three parts of an iteration. All ranks must have ended one before any starts Move. Each
  // adds the time that it has spent on a transfer to `own`, and Move calls `check` while it waits.
  void Prepare(RankTransfers& own);
  void Move(const std::function<void()>& check, RankTransfers& own);
  void Deliver(RankTransfers& own);

  // Adds the faults that `find` finds in the buffers.
  void Check(std::optional<std::string> (TransferBuffers::*find)(), RankTransfers& own);

 private:
  struct OwnEnd {
    std::uint32_t position;  // Of its transfer in the test.
    End end;
    bool executes;
    std::string nic;
    NicPort* port;
    GpuAccess access;
    NicBuffer buffer;
    std::vector<NicPort::Connection> connections;
    std::vector<NicPort::Region> regions;  // The other end's buffer, on each connection.
    std::vector<NicPort::Ticket> pending;
    bool is_timed = false;  // Its data is on its way.
  };

  NicPort& PortOf(const std::string& nic);
  void AddEnd(std::uint32_t position, End end);
  void Post(OwnEnd& own);

  const TransferTest& test_;
  const TransferSettings& settings_;
  const Machine& machine_;
  DevicePool& pool_;
  std::map<std::uint32_t, TransferBuffers> buffers_;  // They must outlive the ports.
  std::unique_ptr<NicLibrary> library_;
  std::map<std::string, std::unique_ptr<NicPort>> ports_;
  std::deque<OwnEnd> ends_;
};

}  // namespace benchwatch::jobs::transfer
