#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jobs/common/run/nic_buffer.h"
#include "jobs/network/run/partner_connection.h"

namespace benchwatch::jobs::network {

// The memory that one end sends from and receives into.
struct EndMemory {
  Queue& queue;  // Of its device.
  Queue& host;
  bool on_gpu = false;
  GpuAccess access = GpuAccess::kNone;
};

// Takes samples over one connection. One end calls a Time function while the other calls Serve. The
// timing end receives and checks every byte, and tells the serving end what to send.
class LinkMeter {
 public:
  // `size` is the bytes in a message, or 0 to adapt that to the link. Both ends need the same.
  // `data_has_crossed` is set once this end knows that a burst has arrived, and must outlive it.
  LinkMeter(NicPort& port, NicPort::Connection connection, PartnerConnection& partner,
            const EndMemory& memory, std::uint64_t size, bool& data_has_crossed);

  // In GB/s, from the other end to this one. Both take about `length`, or as long as their fewest
  // samples need, and stop at the first wrong byte.
  PartnerMessage::Figure TimeBandwidth(Duration length);
  // Half of a round trip, in microseconds.
  PartnerMessage::Figure TimeLatency(Duration length);

  void Serve();

 private:
  // The timing end asks for `count` messages of `bytes` each, numbered from `first`, or says that
  // it will send them and wants each one back. A count of 0 ends Serve.
  struct Request {
    std::uint32_t bytes = 0;
    std::uint32_t first = 0;
    std::uint32_t count = 0;
    std::uint32_t echo = 0;
  };

  [[nodiscard]] Request BurstOf(double bytes) const;
  void Ask(const Request& request);
  double TimeBurst(const Request& request);
  double TimeRoundTrips(const Request& request);
  void SendBurst(const Request& request);
  void Echo(const Request& request);
  std::optional<std::string> FindWrongByte(std::size_t bytes, std::size_t count);

  NicPort& port_;
  NicPort::Connection connection_;
  PartnerConnection& partner_;
  bool& data_has_crossed_;
  EndMemory memory_;
  std::size_t size_;
  std::size_t source_bytes_;
  std::size_t slot_bytes_;
  NicBuffer source_;
  NicBuffer slots_;  // Each message of a sample has its own, so that all can be checked afterwards.
  NicBuffer request_;
  std::vector<std::uint32_t> pattern_;  // What the sources of both ends hold.
  Memory read_back_;                    // For checking slots that are on a GPU.
};

}  // namespace benchwatch::jobs::network
